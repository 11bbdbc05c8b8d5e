"""The three entry points that Claude Code runs."""
