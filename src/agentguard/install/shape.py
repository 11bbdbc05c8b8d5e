"""The faults for which Claude Code drops a whole settings file, as seen in version 2.1.358."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field, ValidationError, create_model

# The key that each type of hook needs.
NEEDED = {
    "command": "command",
    "prompt": "prompt",
    "agent": "prompt",
    "http": "url",
    "mcp_tool": "tool",
}
MODES = Literal["default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"]
Positive = Annotated[float, Field(gt=0)]


def _table(types: dict[str, Any], required: str = "") -> Any:
    """An object whose keys, given several to a line, have these types. Other keys are free."""
    fields: dict[str, Any] = {
        key: (kind, ... if key in required.split() else None)
        for keys, kind in types.items()
        for key in keys.split()
    }
    return create_model("object", __config__=ConfigDict(strict=True), **fields)


def _is_complete(handler: Any) -> Any:
    if NEEDED[handler.type] not in handler.model_fields_set:
        raise ValueError(f"a {handler.type} hook needs {NEEDED[handler.type]!r}")
    return handler


def _is_misplaced(_: object) -> None:
    raise ValueError('belongs inside "hooks"')


_HANDLER = _table(
    {
        "type": Literal[*NEEDED],
        "command prompt tool if statusMessage": str,
        "url": Annotated[str, Field(pattern=r"^\w+:")],
        "args": list[str],
        "async once": bool,
        "timeout": Positive,
        "onFailure": Literal["block", "continue"],
        "shell": Literal["bash", "powershell"],
    },
    required="type",
)
_HANDLERS: Any = list[Annotated[_HANDLER, AfterValidator(_is_complete)]]  # type: ignore[valid-type]
_GROUPS: Any = list[_table({"matcher": str, "hooks": _HANDLERS}, required="hooks")]  # type: ignore[misc]
_PERMISSIONS = {
    "allow ask deny": list,
    "additionalDirectories": list[str],
    "defaultMode": MODES,
    "disableBypassPermissionsMode": Literal["disable"],
}
_SETTINGS = {
    # A fault under any other event costs only that entry.
    "hooks": _table({"PreToolUse PermissionRequest": _GROUPS | None}),
    "PreToolUse": Annotated[Any, AfterValidator(_is_misplaced)],
    "permissions": _table(_PERMISSIONS),
    "sandbox": _table({"enabled autoAllowBashIfSandboxed": bool, "excludedCommands": list}),
    "statusLine": _table({"type": Literal["command"], "command": str}, required="type command"),
    "cleanupPeriodDays": Positive,
    "env enabledPlugins autoMode fileSuggestion modelOverrides pluginConfigs spinnerVerbs": dict,
    "allowedHttpHookUrls availableModels claudeMdExcludes companyAnnouncements": list,
    "disabledMcpjsonServers httpHookAllowedEnvVars": list,
    """agent apiKeyHelper autoMemoryDirectory autoUpdatesChannel awsAuthRefresh awsCredentialExport
    defaultShell language minimumVersion model otelHeadersHelper outputStyle plansDirectory""": str,
    """allowManagedHooksOnly alwaysThinkingEnabled autoCompactEnabled autoMemoryEnabled
    disableAllHooks enableAllProjectMcpServers fastMode includeCoAuthoredBy includeGitInstructions
    prefersReducedMotion promptSuggestionEnabled respectGitignore showThinkingSummaries
    showTurnDuration skipDangerousModePermissionPrompt skipWebFetchPreflight spinnerTipsEnabled
    syntaxHighlightingDisabled terminalProgressBarEnabled useAutoModeDuringPlan verbose
    voiceEnabled""": bool,
}
_FILE = _table(_SETTINGS)


def first_fault(settings: object) -> tuple[tuple[str | int, ...], str] | None:
    """The keys that lead to it, and its cause."""
    try:
        _FILE.model_validate(settings)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = "should be an object" if fault["type"] == "model_type" else fault["msg"]
        return fault["loc"], cause.removeprefix("Value error, ").removeprefix("Input ")
    return None
