"""`guard-pre` through the installed launcher, beside other guards and bare Python."""

import json
import os
import random
import statistics
import sys
from pathlib import Path

from benchmarks.timing import floor, installed_world, interleaved, launch, medians, row
from tests.cases import labelled_cases

SAMPLE = 300
# Where `benchmarks/run` puts each, and the words that make it a hook.
PEERS = {
    "cc-safety-net": ("node_modules/.bin/cc-safety-net", "hook", "-cc"),
    "nah": ("venv/bin/nah", "_claude-hook"),
}


def commands():
    """A fresh random sample of $AGENTGUARD_BENCH_COMMANDS, or else of the tests' cases."""
    cases = labelled_cases()
    if path := os.environ.get("AGENTGUARD_BENCH_COMMANDS"):
        cases = [json.loads(line) for line in Path(path).read_text().split("\n") if line]
    return random.sample([case["command"] for case in cases if "command" in case], SAMPLE)


def guard(world, tool, given):
    done = launch(
        world,
        "guard-pre",
        "PreToolUse",
        tool_name=tool,
        tool_input=given,
        prompt_id=str(random.random()),
    )
    assert done.returncode in (0, 2), done.stderr
    assert "since it failed" not in done.stdout, done.stdout


def against_peers(world):
    sample = [world.fill(command) for command in commands()]

    def peer(program, *words):
        path = Path(os.environ["AGENTGUARD_BENCH_PEERS"], program)

        def job(number):
            payload = world.payload(tool_name="Bash", tool_input={"command": sample[number]})
            done = world.run(path, *words, stdin=json.dumps(payload))
            assert done.returncode in (0, 2), done.stderr

        return job

    jobs = {
        "python -c pass": floor(world),
        "guard-pre": lambda n: guard(world, "Bash", {"command": sample[n]}),
    }
    if "AGENTGUARD_BENCH_PEERS" in os.environ:
        jobs |= {name: peer(*words) for name, words in PEERS.items()}
    for name, times in interleaved(jobs, SAMPLE).items():
        p95 = statistics.quantiles(times, n=20)[-1]
        row(f"{name}, {SAMPLE} commands", statistics.median(times), f"p95 {p95:.1f} ms")


def without_shell(world):
    project = world.project
    calls = {
        "Read": {"file_path": f"{project}/src/app.py"},
        "Grep": {"pattern": "TOTAL", "output_mode": "content"},
        "Glob": {"pattern": "**/*.py"},
        "mcp__filesystem__read_text_file": {"path": "README.md"},
        "Edit": {"file_path": f"{project}/src/app.py", "old_string": "2", "new_string": "3"},
    }
    jobs = {tool: lambda _, tool=tool: guard(world, tool, calls[tool]) for tool in calls}
    times = medians({"floor": floor(world), **jobs}, 60)
    for tool in calls:
        row(tool, times[tool], f"{times[tool] / times['floor']:.1f}x the floor")


def growth(world):
    def timed(name, tool, given):
        row(name, medians({name: lambda _: guard(world, tool, given)}, 9)[name], "")

    line = 'grep -n "def " src/app.py | head -5 && echo "$(date) done" >> /tmp/progress.txt\n'
    for size in (20, 200):
        timed(f"A {size} KB command", "Bash", {"command": line * (size * 1000 // len(line))})
    for size in (1, 10):
        content = "total = price * count  # in cents\n" * (size * 30_000)
        timed(
            f"A {size} MB Write",
            "Write",
            {"file_path": f"{world.project}/a.py", "content": content},
        )
    for count in (50, 500):
        rule = '[[rule]]\nid = "r{0}"\nverdict = "deny"\ncommand = "{1} verb{0} --flag"\n'
        programs = ("git", "npm", "kubectl", "deploy", "docker")
        world.policy("".join(rule.format(n, programs[n % 5]) for n in range(count)))
        timed(f"{count} team rules", "Bash", {"command": "git status && git log -3 | head"})


def peak_memory(world):
    report = "import resource as r; print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    code = f"import os, sys; os.system(sys.argv[1]); {report}"
    peaks = []
    for command in commands()[:50]:
        payload = json.dumps(
            world.payload(tool_name="Bash", tool_input={"command": world.fill(command)})
        )
        done = world.run(
            sys.executable,
            "-S",
            "-c",
            code,
            "sh .claude/hooks/agentguard.sh guard-pre",
            stdin=payload,
        )
        peaks.append(int(done.stdout.split()[-1]) / (1e6 if sys.platform == "darwin" else 1e3))
    row(
        "Peak memory, 50 commands",
        f"{statistics.median(peaks):.0f} MB",
        f"at most {max(peaks):.0f} MB",
    )


def run():
    with installed_world() as world:
        against_peers(world)
        without_shell(world)
        peak_memory(world)
        growth(world)
