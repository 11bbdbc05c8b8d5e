"""The `agentguard` command, one file a subcommand."""
