"""Scores a library's functions out of 100, by signals that any library gives."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field

from fermiac.libraries.entries import Entry

DEPRECATED = re.compile(r"\A[^\n]*\bdeprecated\b|^\.\. deprecated::", re.IGNORECASE | re.MULTILINE)
# Functions that make a value from nothing but JSON, where a caller with no handles yet has to begin.
ENTRY_POINT = re.compile(r"(read|load|open|connect|create|parse|new)(s?$|_)")
HOUSEKEEPING = re.compile(r"^(test|main|register|show_|assert|check_|_)|option|config|version|[Dd]type|Base|Mixin")
WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
POINTS = {"readme": 12, "docs": 18, "names": 10, "tests": 12, "code": 3, "module": 12, "readme_module": 6}
# What an entry loses for each better one of its family or module, so that twenty `read_*` do not fill the list.
SIBLING_PENALTY = 3


@dataclass
class Evidence:
    """How often each entry is used in each way that `POINTS` names. `module` is the use of its module as a whole."""

    counts: dict[str, Counter[Entry]] = field(default_factory=lambda: {kind: Counter() for kind in POINTS})
    # The modules that have a large share of all examples.
    main_modules: set[str] = field(default_factory=set)

    def should_make_room(self, entry: Entry) -> bool:
        """Whether it should make room for other modules' entries, since nothing singles out it or its module."""
        has_example = self.counts["docs"][entry] or self.counts["tests"][entry]
        return not (self.counts["readme_module"][entry] or (has_example and entry.module in self.main_modules))

    def points(self, entries: list[Entry]) -> dict[Entry, float]:
        total = dict.fromkeys(entries, 0.0)
        for kind, counts in self.counts.items():
            scale = math.log1p(max(counts.values(), default=0)) or 1
            for entry in entries:
                share = math.log1p(counts[entry]) / scale
                total[entry] += POINTS[kind] * (share**2 if kind == "module" else share)
        return total


def intrinsic_points(entry: Entry) -> float:
    """Points from the entry alone: up to 20 for its docs and 7 for an entry point, less penalties for a long name,
    deprecation and housekeeping.
    """
    points = 4 * bool(entry.doc) + 3 * (">>>" in entry.doc or "Example" in entry.doc)
    documented = points + 13 * min(1, math.sqrt(len(entry.doc) / 16_000))
    is_namesake = len(entry.name) > 2 and entry.module.lower().endswith(entry.name.lower())
    role = 7 * bool(is_namesake or ENTRY_POINT.match(entry.name)) - 25 * bool(HOUSEKEEPING.search(entry.name))
    # Often used functions tend to have short names.
    wordiness = 2 * min(3, len(WORD.findall(entry.name)[1 + bool(ENTRY_POINT.match(entry.name)) :]))
    return documented + role - wordiness - 40 * ("eprecated" in entry.doc and bool(DEPRECATED.search(entry.doc)))


def _families(entry: Entry) -> list[str]:
    words = WORD.findall(entry.name)
    return [f"{words[0].lower()}*", f"*{words[-1].lower()}"] if len(words) > 1 else []


def rank(entries: list[Entry], evidence: Evidence) -> list[Entry]:
    """Sets each entry's score, and returns them best first."""
    points = {entry: used + intrinsic_points(entry) for entry, used in evidence.points(entries).items()}
    better: Counter[str] = Counter()
    for entry in sorted(entries, key=lambda entry: -points[entry]):
        siblings = max((better[family] for family in _families(entry)), default=0)
        penalty = SIBLING_PENALTY * min(siblings, 4)
        if evidence.should_make_room(entry):
            penalty += SIBLING_PENALTY * min(better[entry.module], 4)
            better[entry.module] += 1
        entry.score = max(0, round(points[entry] - penalty))
        better.update(_families(entry))
    return sorted(entries, key=lambda entry: (-entry.score, -points[entry]))
