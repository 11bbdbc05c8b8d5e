"""Gitignore-style patterns that load `re` only when a path comes close to one."""

from __future__ import annotations

# A literal that every match contains, the regular expression, and False for a `!` pattern.
Compiled = list[tuple[str, str, bool]]


def compile_patterns(lines: list[str], any_case: bool = True) -> Compiled:
    """The slow half, whose result is cached.

    A pattern that protects must ignore case, as macOS disks do. One that permits must not.
    """
    import re

    from pathspec import PathSpec

    compiled = []
    for line in map(_composed, lines):
        for entry in PathSpec.from_lines("gitignore", [line]).patterns:
            if entry.include is not None and entry.regex:
                literals = re.split(r"\[.*\]|\*\*/|[*?\\]", line.lower().strip().lstrip("!/"))
                expression = ("(?si)" if any_case else "(?s)") + entry.regex.pattern
                compiled.append((max(literals, key=len), expression, entry.include))
    return compiled


def matches(patterns: Compiled, path: str) -> bool:
    """Whether the last pattern to match includes the path. A folder's path ends in a slash."""
    path = _composed(path).lstrip("/")
    lower = path.lower()
    close = [
        (expression, included) for literal, expression, included in patterns if literal in lower
    ]
    if not any(included for _, included in close):
        return False
    import re

    return next((included for it, included in reversed(close) if re.search(it, path)), False)


def _composed(text: str) -> str:
    """Editors and macOS disks differ on whether an accent is a character of its own."""
    if text.isascii():
        return text
    from unicodedata import normalize

    return normalize("NFC", text)


def words_of(name: str) -> list[str]:
    """Its runs of letters and digits, in lower case."""
    return "".join(c if c.isalnum() else " " for c in name.lower()).split()


def matches_name(pattern: str, name: str) -> bool:
    """A shell wildcard on one name. The usual forms need no regular expression."""
    if "?" in pattern or "[" in pattern or pattern.count("*") > 1:
        from fnmatch import fnmatchcase

        return fnmatchcase(name, pattern)
    start, star, end = pattern.partition("*")
    if not star:
        return name == pattern
    return name.startswith(start) and name[len(start) :].endswith(end)
