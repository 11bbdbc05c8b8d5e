"""Looks back over transcripts and the audit log."""
