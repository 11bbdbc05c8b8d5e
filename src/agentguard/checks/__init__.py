"""Finds, runs and summarises linters and tests."""
