"""Answers `inspect_library`."""

import inspect
import math
import re
from collections.abc import Callable
from functools import lru_cache
from types import ModuleType
from typing import Any

from fermiac.errors import Json, Refusal, shorten
from fermiac.libraries.catalog import Catalog, Entry
from fermiac.objects.arguments import is_users_own
from fermiac.objects.hints import brief_signature

MOST_LISTED = 25
FILLER = {"a", "an", "the", "of", "to", "in", "from", "for", "and", "how", "with"}


@lru_cache(maxsize=32)
def _catalog(module: ModuleType) -> Catalog:
    return Catalog(module, module.__name__, is_users_own(module.__name__))


def _words(text: str) -> set[str]:
    words = (word.lower() for word in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])", text))
    return {re.sub(r"(?<=...)(ing|ed|es|e|s)$", "", word) for word in words if word not in FILLER}


def _ranked(entries: list[Entry], query: str) -> list[Entry]:
    """A word counts for more in a name than in a summary, and a rare word for more than a common one."""
    texts = [(_words(entry.name), _words(f"{entry.path} {entry.summary}"), entry.doc.lower()) for entry in entries]
    relevance = [3.0 * (query.lower() == entry.name.lower()) for entry in entries]
    for word in _words(query):
        weights = [
            2 + 1 / len(name) if word in name else 1.5 if word in summary or word in entry.name else 0.3 * (word in doc)
            for entry, (name, summary, doc) in zip(entries, texts, strict=True)
        ]
        rarity = math.log(1 + len(entries) / (1 + sum(weights)))
        relevance = [total + weight * rarity for total, weight in zip(relevance, weights, strict=True)]
    found = [(match * (50 + entry.score), entry) for match, entry in zip(relevance, entries, strict=True) if match]
    return [entry for _, entry in sorted(found, key=lambda pair: -pair[0])]


def _listed(entry: Entry) -> Json:
    signature = shorten(entry.name + brief_signature(entry.signature), 200)
    return {"name": entry.path, "signature": signature, "summary": entry.summary, "score": entry.score}


def _documented(entry: Entry) -> Json:
    return {**_listed(entry), "signature": shorten(f"{entry.name}{entry.signature or '(...)'}", 4000)}


def inspect_library(find: Callable[[str], Any], name: str, query: str | None) -> Json:
    """`name` may go on past the module, as pandas.DataFrame does. `docs` is whole here; the node cuts it to fit."""
    inside: list[str] = []
    while not inspect.ismodule(module := find(name)):
        name, _, last = name.rpartition(".")
        inside.insert(0, last)
        if not name:
            raise Refusal("unknown_name", f"{last} is not a library.", "Give a module's name, such as pandas.")
    catalog = _catalog(module)
    prefix = ".".join([module.__name__, *inside])
    entries = [entry for entry in catalog.entries + catalog.deeper if f"{entry.path}.".startswith(f"{prefix}.")]
    found = (
        _ranked(entries, query)
        if query
        else sorted(entries, key=lambda entry: -entry.score)
        if inside
        else catalog.entries
    )
    fields = {"library": prefix, "total": len(entries)}
    exact = [entry for entry in entries if f".{entry.path}".endswith(f".{query or prefix}") and (query or inside)]
    if not exact:
        return {**fields, "functions": [_listed(entry) for entry in found[:MOST_LISTED]]}
    best = min(exact, key=lambda entry: (entry.path.count("."), -entry.score))
    others = [_listed(entry) for entry in found if entry is not best][:4]
    return {**fields, "functions": [_documented(best), *others], "docs": best.doc}
