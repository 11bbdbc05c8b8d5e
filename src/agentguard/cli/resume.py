"""`agentguard resume`."""

from __future__ import annotations

import os

import click

from agentguard.cli.pause import require_person
from agentguard.policy.load import open_project
from agentguard.state.pause import resume


@click.command("resume")
def command() -> None:
    """End a pause now.

    Only a person at a terminal can do this.

    \b
    Examples:
      agentguard resume
    """
    require_person()
    was_paused = resume(open_project(os.getcwd(), os.getcwd())[0])
    click.echo("The guard is on again." if was_paused else "The guard was not paused.")
