"""Runs commands for real inside bubblewrap: no network, a read-only root, a throwaway home."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

OBSERVER = Path(__file__).with_name("observer.py")


def is_available(*programs):
    if not all(map(shutil.which, ("bwrap", *programs))):
        return False
    return subprocess.run(["bwrap", "--ro-bind", "/", "/", "--unshare-all", "true"]).returncode == 0


def observe(world, job):
    """The observer's answer for each of the job's commands. Only the world's home is writable."""
    walls = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/run"]
    walls += [
        "--bind",
        world.home,
        world.home,
        "--unshare-all",
        "--die-with-parent",
        "--new-session",
    ]
    walls += ["--cap-drop", "ALL", "--chdir", world.project]
    done = world.run("bwrap", *walls, sys.executable, "-I", OBSERVER, stdin=json.dumps(job))
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
