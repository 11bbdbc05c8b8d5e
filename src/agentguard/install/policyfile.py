"""Writes the first policy file, and adds to one that a team already has."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Item

from agentguard.base.errors import GuardError
from agentguard.base.terminal import printable
from agentguard.install import changes
from agentguard.install.entries import Json

SCRATCH_RULE = {
    "id": "mcp-writes-stay-in-scratch",
    "tool": "mcp__filesystem__*",
    "writes_outside": ["scratch/"],
    "verdict": "deny",
    "reason": "The filesystem server writes only under scratch/.",
}
STARTER = """\
# agentguard's policy. The built-in rules apply whatever is written here.
# Try a command with `agentguard explain "git reset --hard"`, and your rules with `agentguard test`.

# standard: refuse the dangerous, approve plain reads, and leave the rest to Claude Code's prompt.
# strict: also refuse whatever is not on the allowlist. research: read only.
profile = "standard"

# Remove the "#" to record verdicts without applying them, while you try a policy out.
# mode = "log"
{checks}
# A rule of your own:
# [[rule]]
# id = "use-uv"
# command = "pip install"
# verdict = "deny"
# reason = "Use `uv add`."
"""


def starter(checks: Sequence[str] | None = None) -> str:
    """A short commented policy that lists the project's checks, if it is for a project."""
    if checks is None:
        return STARTER.format(checks="")
    lines = [
        "Checks are detected as the project changes; [[check]] and [stop] replace them. At first:",
        *(f"  {printable(check)}" for check in checks or ["none"]),
    ]
    return STARTER.format(checks="\n" + "".join(f"# {line}\n" for line in lines))


def edit_policy(
    path: Path,
    first: str,
    profile: str | None = None,
    agents: dict[str, str] | None = None,
    rules: Sequence[Json] = (),
) -> changes.Change:
    """Start from `first` if there is no file. A rule whose id is already there stays as it is."""

    def change(text: str) -> str:
        text = text if path.exists() else first
        if not (profile or agents or rules):
            return text
        try:
            document = tomlkit.parse(text)
            if profile:
                document["profile"] = profile
            for agent, its_profile in (agents or {}).items():
                document.setdefault("agents", {})[agent] = its_profile
            for rule in rules:
                present = document.setdefault("rule", tomlkit.aot())
                if all(other.get("id") != rule["id"] for other in present):
                    present.append(_spaced(rule))
        except (TOMLKitError, TypeError, AttributeError) as error:
            raise GuardError(f"{path} cannot be edited: {error}. Nothing was changed.") from None
        return tomlkit.dumps(document)

    return changes.edit(path, change)


def _spaced(values: Json) -> Item:
    table: Item = tomlkit.item(values)
    table.trivia.indent = "\n"
    return table
