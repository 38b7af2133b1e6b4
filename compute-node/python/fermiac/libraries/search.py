"""Answers `inspect_library`."""

import inspect
import math
import re
from collections.abc import Callable
from functools import lru_cache
from types import ModuleType
from typing import Any

from fermiac.errors import Json, shorten
from fermiac.libraries.catalog import Catalog, methods_of
from fermiac.libraries.entries import Entry
from fermiac.objects.arguments import is_object_id, is_users_own
from fermiac.objects.hints import brief_signature
from fermiac.objects.previews import method_names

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


def _entries_of(subject: Any, name: str, query: str | None) -> tuple[str, list[Entry]]:
    """The subject's full name, and what is in it. A search also looks at the methods of a library's classes."""
    if inspect.ismodule(subject):
        catalog = _catalog(subject)
        return subject.__name__, catalog.entries + catalog.methods if query else catalog.entries
    if not inspect.isclass(subject) and callable(subject) and not is_object_id(name):
        return name, [Entry(name, subject)]
    kind = subject if inspect.isclass(subject) else type(subject)
    owner = Entry(name if kind is subject else kind.__name__, kind)
    return owner.path, [owner, *sorted(methods_of(owner), key=lambda entry: -entry.score)]


def inspect_library(find: Callable[[str], Any], name: str, query: str | None) -> Json:
    """`name` is of a module, class, function or object. `docs` is whole here; the node cuts it to fit."""
    subject = find(name)
    prefix, entries = _entries_of(subject, name, query)
    found = _ranked(entries, query) if query else entries
    fields = {"library": prefix, "total": len(entries)}
    wanted = query or (prefix if callable(subject) and not is_object_id(name) else None)
    exact = [entry for entry in entries if wanted and f".{entry.path}".endswith(f".{wanted}")]
    if not exact:
        listed = {"functions": [_listed(entry) for entry in found[:MOST_LISTED]]}
        is_object = is_object_id(name) and not query
        return {**fields, **listed, **({"available_methods": method_names(type(subject))} if is_object else {})}
    best = min(exact, key=lambda entry: (entry.path.count("."), -entry.score))
    others = [_listed(entry) for entry in found if entry is not best][:4]
    return {**fields, "functions": [_documented(best), *others], "docs": best.doc}
