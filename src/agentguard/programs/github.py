"""GitHub's API, by `gh api` or by any HTTP client."""

from __future__ import annotations

from agentguard.base.marks import NUMBER, is_known, legible
from agentguard.programs.call import Call
from agentguard.shell import access
from agentguard.shell.frame import Frame

# Deleting one of these cannot be taken back.
LASTING = (
    "releases",
    "environments",
    "protection",
    "rulesets",
    "secrets",
    "packages",
    "hooks",
    "keys",
)


def api(call: Call) -> None:
    bound, frame = call.bound, call.frame
    path = "".join(bound.operands[:1])
    fields = {key: value for key, _, value in (f.partition("=") for f in bound.values("-f", "-F"))}
    files = [f.partition("=@")[2] for f in bound.values("-F") if "=@" in f] + bound.values(
        "--input"
    )
    sent = "".join([path, *fields.values(), *(access.read(frame, name) for name in files)])
    method = (bound.value("-X") or ("POST" if fields or files else "GET")).upper()
    query = fields.get("query", "@")
    is_query = is_known(query, but_for=NUMBER) and query[:1] != "@" and "mutation" not in query
    reads = method == "GET" or (path == "graphql" and is_query and not bound.has("--input"))
    if files or not reads or not is_known(sent, but_for=NUMBER):
        frame.send("GitHub", sent)
    if reads:
        call.does = "fetch" if "://" in path or files else "query"
    elif path == "graphql":
        merges = "mergePullRequest" in query or "enablePullRequestAutoMerge" in query
        call.does = "remote merge" if merges else "remote"
    else:
        rest_call(frame, method, path, fields)


def rest_call(frame: Frame, method: str, path: str, fields: dict[str, str]) -> None:
    parts = path.removeprefix("https://api.github.com").partition("?")[0].strip("/").split("/")
    target = legible(f"{method} {path}")
    inner = parts[3:] if parts[0] == "repos" else ["other"]
    if inner[:3] == ["git", "refs", "heads"]:
        forces = "force" if fields.get("force") == "true" else ""
        frame.add(
            "remote", "/".join(inner[3:]), f"push {'delete' if method == 'DELETE' else forces}"
        )
    elif inner[:1] == ["contents"]:
        frame.add("remote", fields.get("branch", ""), "push")
    elif inner[-1:] in (["merge"], ["merges"]):
        frame.add("remote", target, "merge")
    elif method == "DELETE" and (not inner or any(part in LASTING for part in parts[2:])):
        frame.add("remote", target, "destroy")
    elif inner == ["releases"] and fields.get("draft") != "true":
        frame.add("remote", target, "publish")
    elif inner == ["pulls"]:
        frame.add("remote", target, "pull-request" + " draft" * (fields.get("draft") == "true"))
