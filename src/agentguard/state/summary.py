"""A tool call as one short text that is safe to keep."""

from __future__ import annotations

from agentguard.base.lean import dump_json
from agentguard.workspace.secrets import HIDDEN, replace_all, secrets_of
from agentguard.workspace.secrets_values import is_secret_name, url_password

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from agentguard.base.payload import Payload
    from agentguard.workspace.places import Workspace

MAX_LENGTH = 2000
MARGIN = 16_384  # Searched past the cut, so that it cannot leave half a secret.
SHORTEST = 6
PATHS = ("file_path", "notebook_path", "path", "source", "destination")
SUBJECTS = ("command", "url", "pattern", "query", "description", "skill")
CONTENT = ("content", "edits", "old_string", "new_string", "new_source", "prompt")
QUOTES = str.maketrans(dict.fromkeys("\"'`{},\\", " "))


def call_summary(workspace: Workspace, payload: Payload) -> str:
    """The command, or what the call is aimed at. Never the content of a file."""
    given = {key: value for key, value in payload.input.items() if isinstance(value, str)}
    words = [given[key] for key in SUBJECTS if key in given][:1]
    words += [workspace.display(given[key]) for key in PATHS if key in given]
    if not words and payload.input:
        words = [dump_json({k: v for k, v in payload.input.items() if k not in CONTENT})]
    return without_secrets(workspace, " ".join(words))


def without_secrets(workspace: Workspace, text: str) -> str:
    """Hides more than output does: a call may carry a secret that is in no file yet."""
    start = text[: MAX_LENGTH + MARGIN]
    found = secrets_of(workspace).found_in(start).union(_credentials(start))
    hidden = replace_all(start, dict.fromkeys(found, HIDDEN))
    if start == text and len(hidden) <= MAX_LENGTH:
        return hidden
    return f"{hidden[:MAX_LENGTH]}... ({len(text):,} characters)"


def _credentials(text: str) -> Iterator[str]:
    """The values in `NAME=value`, `name: value`, `--name value`, `Bearer value` and URLs."""
    before = ""
    for word in text.translate(QUOTES).split():
        if word in (":", "="):
            before += word
            continue
        if len(word) >= SHORTEST and word[0] not in "$-/":
            if before in ("-u", "--user"):
                yield from (part for part in word.split(":", 1)[1:] if len(part) >= SHORTEST)
            elif _introduces_secret(before):
                yield word
        if "=" in word or "://" in word:
            for part in word.replace("?", "&").replace(";", "&").split("&"):
                name, _, value = part.partition("=")
                secret = url_password(part) or (value if value and is_secret_name(name) else "")
                if len(secret) >= SHORTEST and secret[0] != "$":
                    yield secret
        before = word


def _introduces_secret(word: str) -> bool:
    if word in ("Bearer", "Basic"):
        return True
    is_name = word.endswith((":", "=")) or (word.startswith("--") and "=" not in word)
    return is_name and is_secret_name(word)
