"""Reads shell text and walks it to the commands that it would run."""
