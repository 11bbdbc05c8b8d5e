"""Random shell programs with a harmless marker command, `m0` to `m59`, in every position."""

import random
import re
import tomllib
from pathlib import Path

MARKERS = [f"m{number}" for number in range(60)]

RULES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
SLIPS = ["\\\n", "\\", "'", '"', "#", "\n", ";", " ", ")", "(", "}", "`", "$", "\r", "\t", "&", "!"]
SLOT = re.compile(rf"<('?)(m|{'|'.join(RULES)})>")


def program(seed):
    """One in three also has a character or two added or dropped, as a typing slip would."""
    chance = random.Random(seed)
    markers = iter(MARKERS * 100)

    def fill(rule, depth):
        if rule == "m":
            return next(markers)
        choice = chance.choice(RULES[rule]) if depth < 9 else RULES[rule][0]
        return SLOT.sub(
            lambda slot: quote(fill(slot[2], depth + chance.choice((1, 1, 2))), slot[1]), choice
        )

    text = fill("list", 0)
    for _ in range(chance.choice((0, 0, 0, 0, 1, 2))):
        at = chance.randrange(len(text) + 1)
        slip = chance.choice([*SLIPS, "", "", ""])
        text = text[:at] + slip + text[at + (not slip) :]
    return text


def quote(text, wanted):
    return "'" + text.replace("'", "'\\''") + "'" if wanted else text
