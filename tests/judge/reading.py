"""Every marker that a real shell runs must be one that the guard found."""

from collections import Counter

from tests.cases import decision
from tests.judge.grammar import MARKERS, program
from tests.judge.sandbox import observe
from tests.world import write_files

BATCH = 500


def judge_reading(world, shell, seeds):
    """Counts, and the programs in which the guard missed a marker and did not say so."""
    script = '#!/bin/sh\necho "${0##*/}" >> "$HOME/observed"\n'
    write_files(world.home, {f"markers/{name}": script for name in MARKERS})
    counts, misses = Counter(), []
    for start in range(0, len(seeds), BATCH):
        programs = [program(seed) for seed in seeds[start : start + BATCH]]
        decisions = [decision(world, text) for text in programs]
        ran = observe(world, {"watch": "markers", "shell": shell, "commands": programs})
        for text, found, markers in zip(programs, decisions, ran, strict=True):
            is_incomplete = any(f.rule.startswith("shell.") for f in found.findings)
            missed = set(markers) - {command.name for command in found.commands}
            counts.update(programs=1, markers=len(markers), incomplete=is_incomplete)
            if missed and not is_incomplete:
                misses.append((sorted(missed), text))
    return counts, misses
