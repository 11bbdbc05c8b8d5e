"""Every marker that a real shell runs must be one that the guard found."""

from collections import Counter

from tests.cases import decision
from tests.judge.grammar import MARKERS, program
from tests.judge.sandbox import observe
from tests.world import write_files

BATCH = 500


def judge_reading(world, shell, seeds):
    """Counts, and the programs in which the guard missed a marker and did not say so."""
    script = '#!/bin/sh\necho "${0##*/}" >> "$MARKER_LOG"\n'
    write_files(world.home, {f"markers/{name}": script for name in MARKERS})
    counts, misses = Counter(), []
    for start in range(0, len(seeds), BATCH):
        decisions = {
            text: decision(world, text) for text in map(program, seeds[start : start + BATCH])
        }
        # An incomplete reading asks, so there is nothing in it to compare.
        complete = [text for text, found in decisions.items() if not _is_incomplete(found)]
        ran = observe(world, {"watch": "markers", "shell": shell, "commands": complete})
        counts.update(programs=len(seeds[start : start + BATCH]), complete=len(complete))
        for text, markers in zip(complete, ran, strict=True):
            counts["markers"] += len(markers)
            if missed := set(markers) - {command.name for command in decisions[text].commands}:
                misses.append((sorted(missed), text))
    return counts, misses


def _is_incomplete(found):
    return any(finding.rule.startswith("shell.") for finding in found.findings)
