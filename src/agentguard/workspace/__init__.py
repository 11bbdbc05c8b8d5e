"""Facts about the project on disk: places, git state and secrets."""
