"""Where Claude Code's settings files lie, and which of them it would drop without a word."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from agentguard.base.errors import GuardError
from agentguard.base.files import home_folder
from agentguard.install import changes, jsontext
from agentguard.install.entries import Json
from agentguard.workspace.places import linked_checkouts

MANAGED = (
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)
REQUIRED = {
    "command": "command",
    "prompt": "prompt",
    "agent": "prompt",
    "http": "url",
    "mcp_tool": "tool",
}


class Shape(BaseModel):
    model_config = ConfigDict(strict=True, extra="allow", alias_generator=to_camel)


class Handler(Shape):
    type: Literal["command", "prompt", "agent", "http", "mcp_tool"]
    command: str = ""
    prompt: str = ""
    url: Annotated[str, Field(pattern=r"^\w+:")] = ""
    tool: str = ""
    args: list[str] = []
    timeout: Annotated[float, Field(gt=0)] = 600
    on_failure: Literal["block", "continue"] = "continue"
    shell: Literal["bash", "powershell"] = "bash"
    status_message: str = ""
    condition: str = Field("", alias="if")
    in_background: bool = Field(False, alias="async")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if REQUIRED[self.type] not in self.model_fields_set:
            raise ValueError(f"a {self.type} hook needs {REQUIRED[self.type]!r}")
        return self


class Group(Shape):
    matcher: str = ""
    hooks: list[Handler]


class Hooks(Shape):
    """A fault under any other event costs only that entry."""

    pre_tool_use: list[Group] | None = Field(None, alias="PreToolUse")
    permission_request: list[Group] | None = Field(None, alias="PermissionRequest")


class Permissions(Shape):
    allow: list[Any] = []
    ask: list[Any] = []
    deny: list[Any] = []
    additional_directories: list[str] = []
    default_mode: Literal[
        "default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"
    ] = "default"
    disable_bypass_permissions_mode: Literal["disable"] = "disable"


class StatusLine(Shape):
    type: Literal["command"]
    command: str


class Sandbox(Shape):
    enabled: bool = False


class Settings(Shape):
    """The common settings whose wrong type costs the whole file."""

    hooks: Hooks = Hooks.model_validate({})
    permissions: Permissions = Permissions()
    sandbox: Sandbox = Sandbox()
    status_line: StatusLine = StatusLine(type="command", command="")
    env: Json = {}
    attribution: Json = {}
    enabled_plugins: Json = {}
    agent: str = ""
    api_key_helper: str = ""
    language: str = ""
    model: str = ""
    output_style: str = ""
    plans_directory: str = ""
    always_thinking_enabled: bool = False
    disable_all_hooks: bool = False
    enable_all_project_mcp_servers: bool = False
    include_co_authored_by: bool = False
    respect_gitignore: bool = False
    cleanup_period_days: Annotated[int, Field(gt=0)] = 30

    @model_validator(mode="after")
    def _has_no_stray_event(self) -> Self:
        if "PreToolUse" in (self.model_extra or {}):
            raise ValueError('PreToolUse belongs inside "hooks"')
        return self


def client_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or f"{home_folder()}/.claude")


def settings_paths(root: str) -> dict[str, Path]:
    """By scope, each overriding the ones before it. Worktrees share the main one's local file."""
    main = root if os.path.isdir(f"{root}/.git") else (linked_checkouts(root) or [root])[0]
    return {
        "user": client_folder() / "settings.json",
        "project": Path(root, ".claude/settings.json"),
        "local": Path(main, ".claude/settings.local.json"),
        "managed": Path(MANAGED, "managed-settings.json"),
    }


def parse_settings(path: Path, text: str) -> Json:
    settings = jsontext.parse(path, text)
    try:
        Settings.model_validate(settings)
    except ValidationError as error:
        fault = error.errors()[0]
        key = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in fault["loc"]).lstrip(".")
        cause = "should be an object" if fault["type"] == "model_type" else fault["msg"]
        line = jsontext.line_of(text, fault["loc"] or ["PreToolUse"])
        cause = f"{key}: {cause.removeprefix('Value error, ')}".removeprefix(": ")
        raise GuardError(f"{path}, line {line}: {cause}.") from None
    return settings


def read_settings(path: Path) -> Json:
    return parse_settings(path, changes.read_plain(path))


def edit_settings(path: Path, change: Callable[[Json], Json]) -> changes.Change:
    def rewrite(text: str) -> str:
        try:
            settings = parse_settings(path, text)
        except GuardError as error:
            advice = "Claude Code ignores the whole file until that is fixed. Nothing was changed."
            raise GuardError(f"{error} {advice}") from None
        return jsontext.rewrite(text, change(settings))

    return changes.edit(path, rewrite)
