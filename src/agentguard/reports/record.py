"""What the audit log says: decisions over time, the busiest rules, checks and interruptions."""

from __future__ import annotations

import math
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from typing import Any

from agentguard.reports.document import VERDICTS, Quote, Row, Section, counted

MAX_ROWS = 15
# The longest log, in days, that each period is used for.
PERIODS = [(1, "Hour", "%Y-%m-%d %H:00"), (45, "Day", "%Y-%m-%d"), (math.inf, "Month", "%Y-%m")]
SLOT_SECONDS = 900  # Every time zone's hour begins on one.

Entry = dict[str, Any]


class Record:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self.slots: dict[int, Counter[str]] = defaultdict(Counter)
        self.rules: Counter[tuple[str, str]] = Counter()
        self.latest_calls: dict[tuple[str, str], str] = {}
        self.tools: set[str] = set()
        self.not_applied = 0
        self.outcomes: dict[str, Counter[str]] = defaultdict(Counter)
        self.latest_checks: dict[str, Entry] = {}
        self.others: deque[Entry] = deque(maxlen=MAX_ROWS)
        for entry in entries:
            if entry.get("kind") == "decision":
                self._add_decision(entry)
            elif entry.get("kind") == "check":
                name = str(entry.get("name"))
                self.outcomes[name][str(entry.get("outcome"))] += 1
                self.latest_checks[name] = entry
            else:
                self.others.append(entry)

    def _add_decision(self, entry: Entry) -> None:
        verdict = str(entry.get("verdict"))
        self.slots[int(entry.get("time", 0) // SLOT_SECONDS)][verdict] += 1
        self.tools.add(str(entry.get("tool")))
        if verdict in ("deny", "ask"):
            key = str(entry.get("rule")), verdict
            self.rules[key] += 1
            self.latest_calls[key] = str(entry.get("call"))
            self.not_applied += entry.get("applied") is False

    def decisions(self) -> Section:
        days = (max(self.slots, default=0) - min(self.slots, default=0)) * SLOT_SECONDS / 86_400
        _, name, pattern = next(period for period in PERIODS if days <= period[0])
        periods: dict[str, Counter[str]] = defaultdict(Counter)
        for slot in sorted(self.slots):
            periods[clock(slot * SLOT_SECONDS, pattern)] += self.slots[slot]
        rows: list[Row] = [
            [period, *(counts[verdict] for verdict in VERDICTS)]
            for period, counts in periods.items()
        ]
        note = f"{counted(sum(map(Counter.total, periods.values())), 'call')} in all."
        if self.not_applied:
            note += f" Denials and asks that were recorded but not applied: {self.not_applied:,}."
        columns = list(VERDICTS.values())
        return Section("Decisions over time", [name, *columns], rows, note, columns)

    def busiest_rules(self) -> Section:
        rows: list[Row] = [
            [Quote(rule), verdict, count, Quote(self.latest_calls[rule, verdict])]
            for (rule, verdict), count in self.rules.most_common(MAX_ROWS)
        ]
        columns = ["Rule", "Verdict", "Calls", "Latest call"]
        return Section("The rules that fire most", columns, rows, charted=["Calls"])

    def checks(self, fingerprint: str) -> Section:
        rows: list[Row] = []
        for name, last in self.latest_checks.items():
            counts = self.outcomes[name]
            passed, failed = counts["passed"], counts["failed"]
            tree = "these" if fingerprint and last.get("fingerprint") == fingerprint else "earlier"
            latest = [Quote(last.get("outcome")), clock(last.get("time", 0)), tree]
            numbers = [passed, failed, counts.total() - passed - failed]
            rows.append([Quote(name), *numbers, *latest, Quote(last.get("command"))])
        columns = ["Check", "Passed", "Failed", "Other", "Latest", "When", "On files", "Command"]
        note = "Only a run on these files, as they are now, is evidence for them."
        return Section("Check evidence", columns, rows, note)

    def interruptions(self) -> Section:
        rows: list[Row] = []
        for entry in self.others:
            minutes = f"{entry['minutes']} minutes" if "minutes" in entry else ""
            detail = minutes or entry.get("reason") or entry.get("call") or ""
            rows.append([clock(entry.get("time", 0)), Quote(entry.get("kind")), Quote(detail)])
        return Section("Latest pauses, halts and undos", ["When", "What", "Detail"], rows)


def clock(seconds: float, pattern: str = "%Y-%m-%d %H:%M") -> str:
    return time.strftime(pattern, time.localtime(seconds))
