"""Turns one tool call into its effects."""
