"""Turns one command into its effects."""
