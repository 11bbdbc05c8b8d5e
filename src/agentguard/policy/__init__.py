"""Decides whether effects are acceptable."""
