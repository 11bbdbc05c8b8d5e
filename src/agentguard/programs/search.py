"""grep and its kin: whether a search would print a line of a secret file."""

from __future__ import annotations

import os

from agentguard.base.files import text_or_nothing
from agentguard.base.marks import (
    BUNDLE,
    CREDENTIAL,
    ENVIRONMENT,
    LISTINGS,
    SECRET,
    UNKNOWN,
    derived,
    is_known,
)
from agentguard.base.patterns import matches_name
from agentguard.shell import access
from agentguard.shell.frame import Frame
from agentguard.workspace.exposure import is_ignored, secrets_under
from agentguard.workspace.secrets import is_secret_name, secrets_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from agentguard.programs.call import Call

MAX_FOLDERS = 500


def _line_test(patterns: list[str], syntax: str, ignore_case: bool) -> Callable[[str], bool] | None:
    """Whether a line matches; None if we cannot tell. `syntax` is fixed, basic or extended."""
    if not patterns or not is_known("".join(patterns)) or "[:" in "".join(patterns):
        return None
    if not ignore_case and all(
        pattern.replace("_", "").replace(" ", "").isalnum() for pattern in patterns
    ):
        return lambda line: any(pattern in line for pattern in patterns)
    import re
    import warnings

    def translated(pattern: str) -> str:
        if syntax == "fixed":
            return re.escape(pattern)
        pattern = pattern.replace("\\<", "\\b").replace("\\>", "\\b")
        if syntax == "basic":  # A backslash turns these on instead of off.
            pattern = re.sub(r"\\?[|(){}+?]|\\.", lambda m: _swapped(m[0]), pattern)
        return pattern

    lines = (line for pattern in patterns for line in pattern.split("\n"))
    try:
        with warnings.catch_warnings(action="ignore"):
            expression = re.compile("|".join(map(translated, lines)), re.I if ignore_case else 0)
    except (re.error, OverflowError):
        return None
    return lambda line: bool(expression.search(line))


def lazy_line_test(
    patterns: list[str], syntax: str, ignore_case: bool, inverted: bool = False
) -> Callable[[str], bool]:
    """Compiled only if a line is in question. Where we cannot tell, it may match."""
    tests: list[Callable[[str], bool] | None] = []

    def matches(line: str) -> bool:
        tests[:] = tests or [_line_test(patterns, syntax, ignore_case)]
        return tests[0] is None or tests[0](line) != inverted

    return matches


def _swapped(token: str) -> str:
    if token[-1] not in "|(){}+?":
        return token
    return token[1] if len(token) == 2 else "\\" + token


def searched(
    frame: Frame, word: str, wanted: Callable[[str], bool], matches: Callable[[str], bool]
) -> str:
    """Search a file or folder. The marks of the lines found, given which files are looked at."""
    marks = access.read(frame, word, "recursive")
    if BUNDLE not in marks or SECRET in marks:
        return marks
    for name in frame.trace.spelled_out(word):
        for path in secrets_under(frame.trace.workspace, frame.resolve(name)):
            if _has_line(path, matches) and wanted(path):
                frame.trace.secret_sources.append(path)
                return SECRET
    return marks.replace(BUNDLE, "")


def _has_line(path: str, matches: Callable[[str], bool]) -> bool:
    if os.path.isdir(path):
        return any(_has_line(entry.path, matches) for entry in os.scandir(path) if entry.is_file())
    lines = text_or_nothing(path).splitlines()
    return any(matches(line) for line in lines if line.strip() and not line.startswith("#"))


def grep(call: Call) -> None:
    """Also ripgrep, which recurses and skips hidden and ignored files unless told otherwise."""
    bound, frame = call.bound, call.frame
    is_ripgrep = call.name != "grep" and "recursive" in bound.spec.get("always", "")
    patterns = bound.values("-e") if bound.has("-e", "-f") else bound.operands[:1]
    names = bound.operands if bound.has("-e", "-f", "--files") else bound.operands[1:]
    syntax = "extended" if is_ripgrep or bound.has("-E", "-P") or call.name == "egrep" else "basic"
    syntax = "fixed" if bound.has("-F") else syntax
    known = [] if bound.has("-f") else patterns
    matches = lazy_line_test(known, syntax, bound.has("-i", "-S"), inverted=bound.has("-v"))
    if bound.has("-R"):
        names = [*(names or ["."]), *_links_in(frame, names or ["."])]
    if "recursive" in bound.facts and (names or not (is_ripgrep and frame.stdin)):
        found = [
            searched(frame, name, lambda p: _is_searched(call, p, is_ripgrep), matches)
            for name in names or ["."]
        ]
    else:
        found = [access.read(frame, name) for name in names] or [frame.stdin]
    call.input = "".join(found)
    if (
        len(names) == 1
        and call.input == UNKNOWN + SECRET
        and _finds_only_settings(call, names[0], matches)
    ):
        call.input = UNKNOWN
    if bound.has("-q", "-c", "-l", "-L") or (is_ripgrep and bound.has("--files")):
        call.output = UNKNOWN
    elif (
        len(call.input) == 2
        and call.input[0] in LISTINGS
        and bound.options.keys() <= {"-v", "-E", "-i", "-F", "-e"}
    ):
        listed = call.input[0]
        call.output = (
            frame.trace.listing(lambda: list(filter(matches, frame.trace.spelled_out(listed))))
            + "\n"
        )
    else:
        call.output = derived(call.input)
        if bound.has("-o") and all(_matches_only_a_name(pattern) for pattern in patterns):
            from agentguard.programs.printing import only_names

            only_names(call)
        elif ENVIRONMENT in call.input:
            _filter_environment(call, matches)


def _links_in(frame: Frame, names: list[str]) -> list[str]:
    """Where `grep -R` goes beyond these folders, as far as a short walk can tell."""
    links: list[str] = []
    pending = [] if frame.is_elsewhere else list(filter(os.path.isdir, map(frame.resolve, names)))
    for folder in pending:  # Grows as it goes.
        if len(pending) > MAX_FOLDERS:
            break
        entries = list(os.scandir(folder)) if os.access(folder, os.R_OK) else []
        links += [entry.path for entry in entries if entry.is_symlink()]
        pending += [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    if links or len(pending) > MAX_FOLDERS:
        frame.add("unknown", "where its links lead")
    return links


def _finds_only_settings(call: Call, name: str, matches: Callable[[str], bool]) -> bool:
    """Whether the lines found in an env file are all such as `PORT=8080`."""
    frame, path = call.frame, call.frame.resolve(name)
    is_plain = call.bound.options.keys() <= {"-e", "-E", "-F", "-i", "-n", "-r", "-w"}
    is_as_on_disk = os.path.isfile(path) and not (
        frame.is_elsewhere or path in frame.trace.contents
    )
    has_context = any(word[:1] == "-" and word[1:2].isdigit() for word in call.words)
    if not (is_plain and is_as_on_disk and ".env" in os.path.basename(path)) or has_context:
        return False
    secrets = secrets_of(frame.trace.workspace)
    secrets.learn([path])
    lines = [line.partition("=") for line in text_or_nothing(path).splitlines() if matches(line)]
    return bool(lines) and not any(
        is_secret_name(key) or "@" in value or not equals or secrets.found_in(key + equals + value)
        for key, equals, value in lines
    )


def _matches_only_a_name(pattern: str) -> bool:
    return (
        pattern.startswith("^")
        and "." not in pattern
        and "=" not in pattern.replace("[^=]", "").removesuffix("=")
    )


def _filter_environment(call: Call, matches: Callable[[str], bool]) -> None:
    for name, value in os.environ.items():
        if is_secret_name(name) and matches(f"{name}={value}"):
            call.frame.trace.secret_sources.append(f"${name}")
            call.output = CREDENTIAL


def _is_searched(call: Call, path: str, is_ripgrep: bool) -> bool:
    bound, name = call.bound, os.path.basename(path)
    globs = bound.values("--include", "-g")
    included = [os.path.basename(glob) for glob in globs if not glob.startswith("!")]
    excluded = [*bound.with_role("exclude"), *(glob[1:] for glob in globs if glob.startswith("!"))]
    if not access.kept([path], excluded) or bound.has("-t"):
        return False
    if included:
        return any(matches_name(pattern, name) for pattern in included)
    if not is_ripgrep:
        return True
    level = call.words.count("-u") + 2 * any(word.startswith("-uu") for word in call.words)
    if "/." in path.removeprefix(call.frame.cwd) and not (bound.has("--hidden") or level > 1):
        return False
    return bound.has("-u", "--no-ignore") or not is_ignored(path)
