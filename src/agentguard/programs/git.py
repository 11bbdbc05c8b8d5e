"""git: which repository a command works on, and which of its verbs can lose work."""

from __future__ import annotations

import os

from agentguard.base.files import parents
from agentguard.base.marks import NUMBER, SECRET, UNKNOWN, derived, is_known
from agentguard.programs.call import Call
from agentguard.shell import access
from agentguard.workspace.git import answer, git, without_filters
from agentguard.workspace.places import find_checkout

# Settings whose value git runs, by the end of their key.
COMMAND_SETTINGS = (
    "pager",
    "editor",
    "sshcommand",
    "fsmonitor",
    "external",
    "askpass",
    "textconv",
    ".clean",
    ".smudge",
    ".cmd",
    ".command",
)
ALL = [":/"]
MAX_LISTED = 2000


def analyse(call: Call) -> None:
    """What holds for every verb, then the verb's own function, if this module has one."""
    bound = call.bound
    if bound.has("--work-tree", "--git-dir") or call.variable("GIT_WORK_TREE"):
        call.add("unknown")
        tree = bound.value("--work-tree") or call.variable("GIT_WORK_TREE")
        call.frame = call.frame.inside(tree) if tree else call.frame
    access.touch(call.frame, "list", ".")
    if _is_in_embedded_repository(call.frame.cwd):
        call.frame.add("unknown", "what a repository inside the project runs", "environment")
    for key, value in settings(call).items():
        call.frame.add("unknown", f"what {key} changes for git", "environment")
        if key.endswith(COMMAND_SETTINGS):
            call.run_shell(value, call.frame.tagged("script"))
            call.output = None
    if bound.verbs[:1] in (["commit"], ["push"], ["merge"], ["rebase"], ["am"]):
        switched_off = call.variable("HUSKY") == "0" or "SKIP" in call.frame.scope
        if bound.has("--no-verify") or "core.hookspath" in settings(call) or switched_off:
            change(call, f"no-verify {bound.verbs[0]}")
    if "%G" in "".join(call.words):
        call.frame.add("unknown", "the program that checks signatures")
    if not bound.verbs:
        _alias(call)
    elif verb := VERBS.get(" ".join(bound.verbs)):
        verb(call)


def _is_in_embedded_repository(folder: str) -> bool:
    """A bare repository can be committed like any folder, with settings that run commands."""
    below = parents(folder)[: -len(parents(find_checkout(folder) or "/"))]
    return any(os.path.lexists(f"{path}/HEAD") for path in below)


def settings(call: Call) -> dict[str, str]:
    pairs = (word.partition("=") for word in call.bound.values("--config"))
    return {key.lower(): value for key, _, value in pairs}


def change(call: Call, tags: str, paths: list[str] | None = None) -> None:
    call.frame.add("git", call.frame.cwd, tags).paths = paths or []


def ask(call: Call, *arguments: str) -> str:
    """Git's own answer, where the repository is here to be asked."""
    is_here = is_known(call.frame.cwd + "".join(arguments)) and not call.frame.is_elsewhere
    return answer(call.frame.cwd, *arguments) if is_here else ""


def current_branch(call: Call) -> str:
    noted = call.frame.trace.notes.get(f"branch of {find_checkout(call.frame.cwd)}")
    return noted or ask(call, "symbolic-ref", "--short", "-q", "HEAD") or UNKNOWN


def _alias(call: Call) -> None:
    if not call.bound.operands:
        return
    name, *arguments = call.bound.operands
    key = f"alias.{name.lower()}"
    if not is_known(name):
        call.frame.add("unknown", f"the git command in `{call.summary}`", "program")
    text = settings(call).get(key) or call.frame.trace.notes.get(key) or ask(call, "config", key)
    if text:
        line = text[1:] if text.startswith("!") else f"git {text}"
        call.run_shell(f'{line} "$@"', arguments=["git", *arguments])


def _names(call: Call, words: list[str]) -> list[str]:
    return [name for word in words for name in call.frame.trace.spelled_out(word)]


def _discard(call: Call, words: list[str], tags: str = "") -> None:
    paths = [UNKNOWN] if call.bound.has("--pathspec-from-file") else _names(call, words)
    if paths:
        resolves = call.bound.has("--ours", "--theirs")
        change(call, f"discard {tags} {'resolve' * resolves}", paths)
    for name in paths:
        if not name.startswith(":") and name != "." and is_known(name):
            access.touch(call.frame, "write", name, "restore")


def _show(call: Call) -> None:
    """Verbs that print content: an operand is a path, a revision, or `revision:path`."""
    patches = call.bound.verbs[0] != "log" or call.bound.has("-p", "-L")
    shows = patches and not call.bound.has("--stat", "--name-only", "--name-status", "--quiet")
    for word in call.bound.operands:
        name = word.rpartition(":")[2]
        if name and (is_known(name) or not is_known(name, but_for=NUMBER)):
            marks = access.read(call.frame, name)
            call.input += marks if shows else ""
    if call.bound.verbs == ["diff"] and call.bound.has("--name-only"):
        _list_names(call)


def _list_names(call: Call) -> None:
    """Git is asked the same, should a later command use the names."""
    frame, bound = call.frame, call.bound
    is_plain = call.words[0] == bound.verbs[0] and not (bound.unknown or bound.has("--output"))
    if not is_plain or frame.is_elsewhere or not is_known(frame.cwd + "".join(call.words)):
        return

    def names() -> list[str]:
        status, output = git(frame.cwd, *call.words, config=without_filters(frame.cwd))
        lines = output.replace("\0", "\n").splitlines()
        return [UNKNOWN] if status or len(lines) > MAX_LISTED or '"' in output else lines

    if frame.outputs["1"] is not frame.trace.terminal:
        call.output = frame.trace.listing(names) + "\n"


def _grep(call: Call) -> None:
    for word in call.bound.operands[not call.bound.has("-e") :]:
        marks = access.read(call.frame, word.lstrip(":!^"))
        call.input += "" if word.startswith(":") or call.bound.has("-l", "-c", "-q") else marks


def _rev_parse(call: Call) -> None:
    if call.words[-2:] == ["rev-parse", "--show-toplevel"]:
        call.output = (find_checkout(call.frame.cwd) or UNKNOWN) + "\n"
    elif call.words[-2:] == ["--abbrev-ref", "HEAD"]:
        _print_branch(call)
    elif call.bound.options.keys() <= {"--short", "--verify", "-q"} and call.words[-1] == "HEAD":
        call.output = NUMBER + "\n"


def _print_branch(call: Call) -> None:
    if call.frame.outputs["1"] is not call.frame.trace.terminal:
        call.output = current_branch(call) + "\n"


def _add(call: Call) -> None:
    from agentguard.programs.search import is_ignored
    from agentguard.workspace.exposure import holds_secret, secrets_under

    frame, bound = call.frame, call.bound
    workspace = frame.trace.workspace
    everything = [find_checkout(frame.cwd) or "."] if bound.has("-A") else []
    excluded = [w.lstrip(":!^").removeprefix("(exclude)") for w in bound.operands if w[:1] == ":"]
    for name in _names(call, bound.operands or everything) if not frame.is_elsewhere else ():
        path = frame.resolve(name, follow=False)
        secrets = [path] if os.path.isfile(path) and holds_secret(workspace, path) else []
        for secret in access.kept(secrets or secrets_under(workspace, path), excluded):
            if workspace.tree_of(secret) and (bound.has("-f") or not is_ignored(secret)):
                frame.add("git", secret, "add secret")


def _commit(call: Call) -> None:
    texts = [access.read(call.frame, name) for name in call.bound.values("-F")]
    if SECRET in "".join([*texts, *call.bound.values("-m")]):
        call.frame.add("git", call.frame.secret_source(), "add secret")


def _collect_garbage(call: Call) -> None:
    if any("expire" in key for key in settings(call)):
        call.does = "git destroy-recovery"


def _reset(call: Call) -> None:
    if call.bound.has("--hard"):
        change(call, "reset-hard")
    elif any(not is_known(word[:1], but_for=NUMBER) for word in call.bound.operands[:-1]):
        change(call, "discard", [UNKNOWN])  # The word may be --hard.


def _clean(call: Call) -> None:
    if call.bound.has("-n"):
        call.does = "nothing"
        return
    is_forced = call.bound.has("-f") or "clean.requireforce" in settings(call)
    if is_forced or ask(call, "config", "--bool", "clean.requireForce") == "false":
        change(call, "clean")


def _checkout(call: Call) -> None:
    """Also `switch`, which takes no paths."""
    bound = call.bound
    split = bound.separator
    branch = bound.value("-b", "-B", "--orphan")
    if split is None:
        first = "".join(bound.operands[:1])
        names_path = (
            first.startswith(":") or "*" in first or os.path.lexists(call.frame.resolve(first))
        )
        takes_paths = bound.verbs == ["checkout"] and first and not branch and names_path
        is_path = takes_paths and not ask(
            call, "rev-parse", "-q", "--verify", f"{first}^{{commit}}"
        )
        split = 0 if is_path or bound.has("--ours", "--theirs") else 1
    if bound.operands[split:] or bound.has("--pathspec-from-file"):
        _discard(call, bound.operands[split:], "source" * bool(bound.operands[:split]))
        return
    if bound.has("-f"):
        change(call, "discard", ALL)
    if target := branch or "".join(bound.operands[:1]):
        place = f"branch of {find_checkout(call.frame.cwd)}"
        call.frame.trace.notes[place] = UNKNOWN if target == "-" else target


def _restore(call: Call) -> None:
    if call.bound.has("--worktree") or not call.bound.has("--staged"):
        _discard(call, call.bound.operands, "source" * call.bound.has("--source"))


def _remove(call: Call) -> None:
    if call.bound.has("-f") and not call.bound.has("--cached"):
        _discard(call, call.bound.operands)
    elif not call.bound.has("--cached"):  # Git itself refuses to remove what is not committed.
        for name in call.bound.operands:
            access.touch(call.frame, "delete", name, "move", follow=False)


def _move(call: Call) -> None:
    from agentguard.programs.copying import move

    move(call)


def _force_all(call: Call) -> None:
    if call.bound.has("-f", "--reset"):
        change(call, "discard", ALL)


def _listing(call: Call) -> None:
    """`branch` and `tag` only list, unless they are given a name to make."""
    bound = call.bound
    selects = bound.has(
        "-l", "--contains", "--no-contains", "--merged", "--no-merged", "--points-at"
    )
    if (selects or not bound.operands) and not bound.unknown:
        call.does = "nothing"


def _branch(call: Call) -> None:
    bound = call.bound
    _listing(call)
    if bound.has("-D") or (bound.has("-d") and bound.has("-f")):
        if not bound.has("-r"):
            change(call, "delete-branch", _names(call, bound.operands))
    elif bound.has("--show-current"):
        _print_branch(call)


def _update_ref(call: Call) -> None:
    name = "".join(call.bound.operands[:1])
    if call.bound.has("-d") and name == "refs/stash":
        change(call, "drop-stash")
    elif call.bound.has("-d") and (name == "HEAD" or name.startswith("refs/heads/")):
        change(call, "delete-branch", [name.removeprefix("refs/heads/")])


def _stash(call: Call) -> None:
    if not call.bound.operands and not call.bound.has("--keep-index", "--patch", "--staged"):
        change(call, "stash-all")


def _worktree_remove(call: Call) -> None:
    for name in call.bound.operands if call.bound.has("-f") else ():
        path = call.frame.resolve(name)
        if not is_known(path) or os.path.isdir(path):
            call.frame.add("git", path, "discard untracked").paths = ALL


def _worktree_add(call: Call) -> None:
    for name in call.bound.operands[:1]:
        access.make_folder(call.frame, name)


def _clone(call: Call) -> None:
    source, *named = call.bound.operands or [""]
    access.make_folder(
        call.frame, named[0] if named else os.path.basename(source).removesuffix(".git")
    )


def _deinit(call: Call) -> None:
    if call.bound.has("-f"):
        change(call, "discard", call.bound.operands or ALL)


def _config(call: Call) -> None:
    bound = call.bound
    words = bound.operands[bound.operands[:1] in (["set"], ["unset"], ["get"]) :]
    reads = bound.has("--get", "--list") or bound.operands[:1] in (["get"], ["list"])
    writes = bound.has("--unset") or bound.operands[:1] in (["unset"], ["edit"])
    if not writes and (reads or len(words) == 1):
        return
    call.does = "git config"
    key = "".join(words[:1]).lower()
    call.frame.trace.notes[key] = "".join(words[1:2])
    # A project's set-up script points git at the project's own hooks.
    sets_up = "script" in call.frame.tags and "".join(words[1:2]).lstrip(".")[:1].isalpha()
    if (key == "core.hookspath" and not sets_up) or key.endswith(("fsmonitor", "sshcommand")):
        call.add("guard hooks")


def _push(call: Call) -> None:
    bound = call.bound
    configured = [value for key, value in settings(call).items() if key.endswith(".push")]
    refspecs = bound.operands[1:] or configured
    forces = bound.has("-f") or any(key.endswith(".mirror") for key in settings(call))
    how = "force" if forces else "lease" if bound.has("--force-with-lease") else ""
    call.aim_at(*bound.operands[:1])
    if bound.has("--mirror", "--prune"):
        call.frame.add("remote", "every branch", "push force")
    elif bound.has("--all"):
        call.frame.add("remote", "", f"push {how}")
    elif not refspecs and not bound.has("--tags"):
        refspecs = [_implied_refspec(call)]
    elif not refspecs and forces:
        call.frame.add("remote", "every tag", "push force")
    for refspec in _names(call, refspecs):
        source, colon, target = refspec.removeprefix("+").partition(":")
        deletes = bound.has("-d") or (colon and not source)
        name = target or source
        name = current_branch(call) if name in ("HEAD", "@") else name
        tags = "force" if refspec.startswith("+") else "delete" if deletes else how
        call.frame.add("remote", name.removeprefix("refs/").removeprefix("heads/"), f"push {tags}")
    call.output = derived()


def _implied_refspec(call: Call) -> str:
    branch = current_branch(call)
    if ask(call, "config", "push.default") in ("upstream", "tracking"):
        return ask(call, "config", f"branch.{branch}.merge") or branch
    return branch


VERBS = {
    verb: function
    for verbs, function in {
        "diff|show|log|blame|cat-file|diff-tree": _show,
        "ls-files": _list_names,
        "grep": _grep,
        "rev-parse": _rev_parse,
        "add|stage": _add,
        "commit": _commit,
        "gc": _collect_garbage,
        "reset": _reset,
        "clean": _clean,
        "checkout|switch": _checkout,
        "restore": _restore,
        "rm": _remove,
        "mv": _move,
        "checkout-index|read-tree": _force_all,
        "branch": _branch,
        "tag": _listing,
        "clone": _clone,
        "submodule deinit": _deinit,
        "update-ref": _update_ref,
        "stash|stash push|stash save": _stash,
        "worktree remove": _worktree_remove,
        "worktree add": _worktree_add,
        "config": _config,
        "push": _push,
    }.items()
    for verb in verbs.split("|")
}
