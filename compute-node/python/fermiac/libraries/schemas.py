"""JSON Schemas from type hints and docstrings."""

import ast
import re
import unicodedata
from contextlib import suppress
from enum import EnumType
from inspect import Parameter
from typing import Any

import docstring_parser
from docstring_parser import DocstringParam

from fermiac.errors import Json, shorten
from fermiac.libraries.entries import Entry
from fermiac.objects.hints import adapter_for, built_from_json, choices_of, hint_of
from fermiac.objects.plain import NotPlain, scalar

# Every request to the model carries the tool list, so a library's long tail of options is left to `inspect_library`.
DESCRIBED_PARAMETERS = 2
LISTED_PARAMETERS = 12
DOCUMENTED_TYPES = {
    **dict.fromkeys(("int", "integer"), "integer"),
    **dict.fromkeys(("float", "number"), "number"),
    **dict.fromkeys(("str", "string"), "string"),
    **dict.fromkeys(("bool", "boolean"), "boolean"),
    **dict.fromkeys(("list", "tuple", "sequence"), "array"),
    **dict.fromkeys(("dict", "mapping"), "object"),
}
UNKNOWN_PARAMETERS = {"args": {"type": "array", "items": {}}, "kwargs": {"type": "object"}}


def _tidy(schema: Any, definitions: Json, parents: tuple[str, ...] = ()) -> Any:
    """Spells out references, which many clients do not follow, and gives every array the `items` that some demand."""
    if isinstance(schema, list):
        return [_tidy(item, definitions, parents) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if isinstance(reference := schema.get("$ref"), str):
        name = reference.rpartition("/")[2]
        rest = {key: value for key, value in schema.items() if key != "$ref"}
        return {} if name in parents else _tidy(definitions[name] | rest, definitions, (*parents, name))
    tidied = {
        key: _tidy(value, definitions, parents)
        for key, value in schema.items()
        if not (key == "title" and isinstance(value, str))
    }
    return {"items": {}} | tidied if tidied.get("type") == "array" else tidied


def _from_hint(hint: Any) -> Json | None:
    """The JSON Schema of a type hint, or None if JSON cannot stand for every type that it allows."""
    if hint is Any or any(map(built_from_json, choices_of(hint))) or not (adapter := adapter_for(hint)):
        return None
    with suppress(Exception):
        whole = adapter.json_schema()
        return dict(_tidy(whole["prefixItems"][0], whole.get("$defs", {})))
    return None


def _from_documented_type(text: str) -> Json:
    kind = re.sub(r",?\s*\(?\b(optional|default).*", "", text, flags=re.DOTALL).strip()
    if kind.startswith("{"):
        with suppress(ValueError, SyntaxError, TypeError, AttributeError, NotPlain):
            return {"enum": [scalar(ast.literal_eval(choice)) for choice in ast.parse(kind, mode="eval").body.elts]}  # type: ignore[attr-defined]
    match = re.fullmatch(r"(\w+)(?:\[(.*)\]| of (\w+))?", kind)
    name = DOCUMENTED_TYPES.get(match[1].lower()) if match else None
    if match and name == "array":
        return {"type": name, "items": _from_documented_type(match[2] or match[3] or "")}
    return {"type": name} if name else {}


def _legend(kind: Any) -> str:
    """Says what each value of a non-text enum stands for, or returns "" for any other type."""
    members: list[Any] = list(kind) if isinstance(kind, EnumType) else []
    if all(isinstance(member.value, str) for member in members):
        return ""
    return ", ".join(f"{member.value!r} is {member.name}" for member in members) + "."


def _property(parameter: Parameter, entry: Entry, documented: DocstringParam | None) -> Json:
    hint = hint_of(parameter, entry.target)
    schema = _from_hint(hint)
    notes = [" ".join((documented.description or "").split())] if documented else []
    notes += [note for note in getattr(hint, "__metadata__", ()) if isinstance(note, str)]
    notes += map(_legend, choices_of(hint))
    if schema is None:
        schema = _from_documented_type(documented.type_name or "") if documented else {}
        if isinstance(hint, type) and hint not in (Any, object):
            notes.insert(0, f"The object_id of a {hint.__name__}{', or its values' if built_from_json(hint) else ''}.")
    if parameter.kind is Parameter.VAR_POSITIONAL:
        schema = {"type": "array", "items": schema}
    if any(notes):
        schema["description"] = shorten(" ".join(filter(None, notes)), 500)
    if (
        parameter.default is not parameter.empty
        and parameter.default is not None
        and type(parameter.default).__name__[0] != "_"
    ):
        with suppress(NotPlain):
            schema["default"] = scalar(parameter.default)
    return schema


def _abridged(schema: Json, position: int) -> Json:
    choices = [choice for choice in schema.get("anyOf", [schema]) if choice.get("type") != "null"]
    kept = {key: choices[0][key] for key in ("enum", "type", "items") if len(choices) == 1 and key in choices[0]}
    if position < DESCRIBED_PARAMETERS and "description" in schema:
        kept["description"] = shorten(schema["description"].partition(". ")[0], 60)
    return kept


def _spelled(character: str) -> str:
    plain = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
    if plain.replace("_", "a").isalnum():
        return plain
    # "GREEK SMALL LETTER MU", or "CJK UNIFIED IDEOGRAPH-4E2D".
    word = re.split("[ -]", unicodedata.name(character, f"u{ord(character):x}"))[-1]
    return word.capitalize() if character.isupper() else word.lower()


def property_names(parameters: list[str]) -> dict[str, str]:
    """Each parameter's name in a schema, where clients take only ASCII, and at most 64 characters."""
    names = {name: name for name in parameters if name.isascii() and len(name) <= 64}
    for name in (name for name in parameters if name not in names):
        wanted = spelled = "".join(map(_spelled, name))[:60]
        for count in range(2, len(parameters) + 2):
            if spelled in names.values():
                spelled = f"{wanted}_{count}"
        names[name] = spelled
    return names


def tool_of(entry: Entry, module: str, is_script: bool) -> Json:
    """The tool definition of an entry. A script's docs are given whole, and a library's are abridged."""
    parsed = docstring_parser.Docstring()
    with suppress(Exception):
        parsed = docstring_parser.parse(entry.doc)
    documented = {name.strip(" *\\"): each for each in parsed.params for name in each.arg_name.split(",")}
    returns = f"Returns: {parsed.returns.description}" if parsed.returns and parsed.returns.description else None
    prose = "\n".join(filter(None, [(parsed.description or "").strip(), returns])) if is_script else entry.summary
    parameters = list(entry.signature.parameters.values()) if entry.signature else []
    named = [each for each in parameters if each.kind is not Parameter.VAR_KEYWORD]
    keys = property_names([each.name for each in named])
    needed = [each for each in named if each.default is each.empty and each.kind is not Parameter.VAR_POSITIONAL]
    required = [keys[each.name] for each in needed]
    if entry.path != f"{module}.{entry.name}":
        prose = f"{entry.path}: {prose}" if prose else ""
    properties: Json = {} if entry.signature else dict(UNKNOWN_PARAMETERS)
    for position, parameter in enumerate(named):
        if is_script or position < LISTED_PARAMETERS or keys[parameter.name] in required:
            whole = _property(parameter, entry, documented.get(parameter.name))
            properties[keys[parameter.name]] = whole if is_script else _abridged(whole, position)
    schema: Json = {"type": "object", "properties": properties, **({"required": required} if required else {})}
    if len(properties) < len(named):
        prose += f" It takes {len(named) - len(properties)} more options: see inspect_library."
    elif is_script:
        schema["additionalProperties"] = len(named) < len(parameters)
    # Leaving these out differs from passing None.
    has_defaults = any(each.default is not None and each.default is not each.empty for each in named)
    renamed = {key: name for name, key in keys.items() if key != name}
    return {
        "name": entry.name,
        "function": entry.path,
        "description": shorten(prose, 2000) or f"Calls {entry.path}.",
        "inputSchema": schema,
        **({"hasDefaults": True} if has_defaults else {}),
        **({"parameterNames": renamed} if renamed else {}),
        **({} if entry.signature else {"takesArgsAndKwargs": True}),
    }
