"""Scores a library's functions out of 100, by signals that any library gives."""

import inspect
import math
import re
from collections import Counter
from dataclasses import dataclass, field

from fermiac.libraries.entries import Entry

DEPRECATED = re.compile(r"\A[^\n]*\bdeprecated\b|^\.\. deprecated::", re.IGNORECASE | re.MULTILINE)
# Functions that make a value from nothing but JSON, where a caller with no handles yet has to begin.
ENTRY_POINT = re.compile(r"(read|load|open|connect|create|parse|new)(s?$|_)")
HOUSEKEEPING = re.compile(
    r"^(test|main|register|show_|assert|check_|_)|option|config|(?<![a-z])version|[Dd]type|Base|Mixin"
)
WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
POINTS = {
    **{"docs": 17, "readme": 10, "tests": 10, "code": 4},
    **{"names": 8, "mentions": 7, "overviews": 4},
    **{"module": 6, "readme_module": 6},
}
# What an entry loses for each better one that is like it, so that twenty `read_*` do not fill the list.
SAME_NAME_PENALTY = 4
SAME_FAMILY_PENALTY = 2
SAME_MODULE_PENALTY = 1.2
# A deprecation notice in the docs of a function with this many examples is about one way of calling it.
MANY_EXAMPLES = 3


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

    def is_deprecated(self, entry: Entry) -> bool:
        has_notice = "eprecated" in entry.doc and bool(DEPRECATED.search(entry.doc))
        return has_notice and self.counts["docs"][entry] < MANY_EXAMPLES

    def points(self, entries: list[Entry]) -> dict[Entry, float]:
        total = {entry: -40.0 * self.is_deprecated(entry) for entry in entries}
        for kind, counts in self.counts.items():
            scale = math.log1p(max(counts.values(), default=0)) or 1
            for entry in entries:
                share = math.log1p(counts[entry]) / scale
                total[entry] += POINTS[kind] * (share**2 if kind == "module" else share)
        return total


def intrinsic_points(entry: Entry) -> float:
    """Points from the entry alone: up to 19 for its docs, 5 for its options and 4 for an entry point, less penalties
    for a long name or path, a class and housekeeping.
    """
    documented = 4 * bool(entry.doc) + 15 * min(1, math.sqrt(len(entry.doc) / 16_000))
    # A function that is much used gathers options.
    options = 5 * min(1, math.log(1 + len(entry.signature.parameters), 17)) if entry.signature else 0
    is_namesake = len(entry.name) > 2 and entry.module.lower().endswith(entry.name.lower())
    role = 4 * bool(is_namesake or ENTRY_POINT.match(entry.name)) - 20 * bool(HOUSEKEEPING.search(entry.name))
    # Docs and tests name a class also where users only receive its objects.
    role -= 3 * inspect.isclass(entry.target)
    # Often used functions tend to have short names, near the top of the library.
    depth = min(3, entry.module.count("."))
    wordiness = 2.5 * min(3, len(WORD.findall(entry.name)[1 + bool(ENTRY_POINT.match(entry.name)) :]))
    return documented + options + role - depth - wordiness


def _families(entry: Entry) -> list[str]:
    words = WORD.findall(entry.name)
    return [f"{words[0].lower()}*", f"*{words[-1].lower()}"] if len(words) > 1 else []


def rank(entries: list[Entry], evidence: Evidence) -> list[Entry]:
    """Sets each entry's score, and returns them best first."""
    points = {entry: used + intrinsic_points(entry) for entry, used in evidence.points(entries).items()}
    better: Counter[str] = Counter()
    by_module: Counter[str] = Counter()
    for entry in sorted(entries, key=lambda entry: -points[entry]):
        siblings = max((better[family] for family in _families(entry)), default=0)
        penalty: float = SAME_FAMILY_PENALTY * min(siblings, 4) + SAME_NAME_PENALTY * min(better[entry.name], 2)
        if evidence.should_make_room(entry):
            penalty += SAME_MODULE_PENALTY * min(by_module[entry.module], 4)
            by_module[entry.module] += 1
        entry.score = max(0, round(points[entry] - penalty))
        better.update([entry.name, *_families(entry)])
    return sorted(entries, key=lambda entry: (-entry.score, -points[entry]))
