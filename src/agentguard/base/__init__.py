"""Plumbing that the hooks share, kept cheap to import."""
