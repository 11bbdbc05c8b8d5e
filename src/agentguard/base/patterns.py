"""Gitignore-style patterns that load `re` only when a path comes close to one."""

from __future__ import annotations

# A literal that every match contains, the regular expression, and False for a `!` pattern.
Compiled = list[tuple[str, str, bool]]


def compile_patterns(lines: list[str]) -> Compiled:
    """The slow half, whose result is cached. Case is ignored, as it is on macOS disks."""
    import re

    from pathspec import PathSpec

    compiled = []
    for line in lines:
        pattern = line.lower()
        for entry in PathSpec.from_lines("gitignore", [pattern]).patterns:
            if entry.include is not None and entry.regex:
                literals = re.split(r"\[.*\]|\*\*/|[*?\\]", pattern.strip().lstrip("!/"))
                compiled.append((max(literals, key=len), entry.regex.pattern, entry.include))
    return compiled


def matches(patterns: Compiled, path: str) -> bool:
    """Whether the last pattern to match includes the path. A folder's path ends in a slash."""
    path = path.lower().lstrip("/")
    for literal, expression, included in reversed(patterns):
        if literal in path:
            import re

            if re.search(expression, path, re.DOTALL):
                return included
    return False


def matches_name(pattern: str, name: str) -> bool:
    """A shell wildcard on one name. The usual forms need no regular expression."""
    if "?" in pattern or "[" in pattern or pattern.count("*") > 1:
        from fnmatch import fnmatchcase

        return fnmatchcase(name, pattern)
    start, star, end = pattern.partition("*")
    if not star:
        return name == pattern
    return name.startswith(start) and name[len(start) :].endswith(end)
