"""Schema validation. Each error is one line that names the location, the cause and the fix."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from sltsim.errors import InputError


@contextmanager
def add_error_context(location: object) -> Iterator[None]:
    """Prefix any `InputError` raised in the block with `location`, a file name or a key."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{location}: {error}") from error.__cause__


def suggest_name(name: object, known_names: Iterable[str]) -> str:
    """Return a hint with the known name closest to `name`, or with all if none is similar.

    Examples
    --------
    >>> suggest_name("betta", ["n", "beta"])
    'did you mean beta?'
    """
    known_names = list(known_names)
    by_lowercase = {known.lower(): known for known in known_names}
    if matches := difflib.get_close_matches(str(name).lower(), by_lowercase, n=1):
        return f"did you mean {by_lowercase[matches[0]]}?"
    return f"use one of {', '.join(known_names)}" if known_names else "there are none, so remove it"


def validate_mapping[Schema: BaseModel](schema: type[Schema], mapping: Any) -> Schema:
    """Build an instance of `schema` from a parsed document.

    Parameters
    ----------
    schema : type
        `Study` or `Config`.
    mapping : Any
        The document. A key whose value is None takes its default.

    Returns
    -------
    Schema
        The validated instance.

    Raises
    ------
    InputError
        If `mapping` is not a dict or violates the schema.
    """
    if not isinstance(mapping, dict):
        first_key = next(iter(schema.model_fields))
        raise InputError(f"expected lines of 'key: value', such as '{first_key}: …'")
    try:
        return schema.model_validate(mapping)
    except ValidationError as error:
        raise InputError(format_validation_error(error, schema)) from None


def format_validation_error(error: ValidationError, schema: type[BaseModel] | None = None) -> str:
    """Format the most specific failure in `error`, with suggestions from `schema` if given."""
    # Unknown keys come first, because a misspelled key is also reported as a missing one.
    failure = min(
        error.errors(), key=lambda item: (item["type"] != "extra_forbidden", -len(item["loc"]))
    )
    keys = [key for key in failure["loc"] if isinstance(key, str) and "[" not in key]
    match failure["type"]:
        case "extra_forbidden" if schema:
            *parents, key = map(str, failure["loc"])
            cause = f"unknown key; {suggest_name(key, _list_keys(schema, parents))}"
        case "missing":
            cause = "this key is required; add it"
        case "value_error":
            cause = str(failure["ctx"]["error"])
        case _:
            rule = failure["msg"].replace("Input should", "it must")
            rule = rule.replace("Value should", "it must")
            cause = f"{repr(failure['input'])[:60]} is invalid; {rule}"
    return f"{'.'.join(keys)}: {cause}" if keys else cause


def _list_keys(schema: type[BaseModel], path: list[str]) -> list[str]:
    for key in path:
        annotation: Any = schema.model_fields[key].annotation
        schema = (get_args(annotation) or [annotation])[0]
    return [field.alias or name for name, field in schema.model_fields.items()]
