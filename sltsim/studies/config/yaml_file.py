"""Read a YAML file, rejecting ambiguous numbers and documents that exceed the size limits."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from sltsim.errors import InputError

MAX_FILE_BYTES = 1_000_000
MAX_DEPTH = 32
MAX_NODE_COUNT = 1_000_000  # after alias expansion

_DEPTH_MESSAGE = f"lists and mappings are nested beyond the limit of {MAX_DEPTH} levels"
_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"[-+]?\d+(\.\d{3})*,\d+(e[-+]?\d+)?", re.IGNORECASE)
# One or more numbers that each have a thousands separator: 2,500 or 2,500,10,500.
_DIGIT_GROUPS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(,[1-9]\d?(,\d{3})+)*(\.\d+)?")
_ZERO_PADDED_GROUP = re.compile(r",0\d")


class _ExpandedSize(NamedTuple):
    node_count: int
    depth: int


def read_yaml(path: Path) -> Any:
    """Parse one YAML document.

    Parameters
    ----------
    path : Path
        A file in UTF-8, or in UTF-16 with a byte order mark.

    Returns
    -------
    Any
        The document as built-in types, or None if it is empty.

    Raises
    ------
    InputError
        If the file is unreadable or invalid, exceeds a limit, or has a comma that could be
        either a separator or part of a number.
    """
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{error.strerror}; check the path") from None
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"the file is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    parser = YAML(typ="safe", pure=True)
    parser.max_depth = MAX_DEPTH
    try:
        # The node graph still has the source positions, and its aliases are not yet expanded.
        if (root := parser.compose(content)) is not None:
            _validate_node(root, (), {})
        return parser.load(content)
    except InputError:
        raise
    except MaxDepthExceededError as error:
        raise InputError(f"line {error.problem_mark.line + 1}: {_DEPTH_MESSAGE}") from None
    except (YAMLError, ValueError, LookupError) as error:  # a mistagged scalar raises the last two
        mark = getattr(error, "problem_mark", None)
        location = f"line {mark.line + 1}: " if mark else ""
        cause = " ".join(str(getattr(error, "problem", None) or error).split())
        raise InputError(
            f"{location}invalid YAML ({cause}); check the brackets and indentation, use plain "
            "spaces (no tabs or no-break spaces), and save the file as UTF-8"
        ) from None


def _validate_node(
    node: Node, keys: tuple[str, ...], sizes: dict[Node, _ExpandedSize | None]
) -> _ExpandedSize:
    """Validate each node once. In `sizes`, None marks an ancestor of `node`."""
    if node in sizes:
        if (size := sizes[node]) is None:
            raise _create_error(node, keys, "an alias refers to a value that contains it")
        return size
    if isinstance(node, ScalarNode):
        if not node.style and _is_ambiguous(node.value, check_decimal_comma=True):
            raise _create_ambiguity_error(node, keys, node.value)
        return _ExpandedSize(1, 1)

    sizes[node] = None
    if isinstance(node, MappingNode):
        if not all(isinstance(key, ScalarNode) for key, _ in node.value):
            raise _create_error(node, keys, "a key is a list or a mapping; check the brackets")
        _validate_commas([child for pair in node.value for child in pair], keys)
        children = [_validate_node(value, (*keys, key.value), sizes) for key, value in node.value]
    else:
        _validate_commas(node.value, keys)
        children = [_validate_node(item, keys, sizes) for item in node.value]
    sizes[node] = size = _ExpandedSize(
        1 + sum(child.node_count for child in children),
        1 + max((child.depth for child in children), default=0),
    )
    if size.depth > MAX_DEPTH:
        raise _create_error(node, keys, _DEPTH_MESSAGE)
    if size.node_count > MAX_NODE_COUNT:
        message = f"aliases expand to more than the limit of {MAX_NODE_COUNT:,} values"
        raise _create_error(node, keys, message)
    return size


def _validate_commas(children: Sequence[Node], keys: tuple[str, ...]) -> None:
    """Reject numbers such as 2,500, which YAML splits at the comma inside brackets."""
    groups: list[list[Node]] = []  # numbers that are joined by commas without spaces
    previous_end = None
    for child in children:
        if isinstance(child, ScalarNode) and not child.style and _NUMBER.fullmatch(child.value):
            if child.start_mark.index - 1 != previous_end:
                groups.append([])
            groups[-1].append(child)
            previous_end = child.end_mark.index
    for group in groups:
        text = ",".join(child.value for child in group)
        # [1,5] is a list of two, but the spacing of [1,5, 2] suggests a decimal comma.
        if _is_ambiguous(text, check_decimal_comma=len(group) < len(children)):
            raise _create_ambiguity_error(group[0], keys, text)


def _is_ambiguous(text: str, *, check_decimal_comma: bool) -> bool:
    if not all(map(_NUMBER.fullmatch, text.split(","))):
        return False
    return bool(
        _DIGIT_GROUPS.fullmatch(text)
        or _ZERO_PADDED_GROUP.search(text)
        or (check_decimal_comma and _DECIMAL_COMMA.fullmatch(text))
    )


def _create_ambiguity_error(node: Node, keys: tuple[str, ...], text: str) -> InputError:
    message = (
        f"{text[:60]!r} is ambiguous: a comma may separate values or be part of a number; write "
        "numbers as 2500 or 0.5, and lists as [2, 500] with a space after each comma"
    )
    return _create_error(node, keys, message)


def _create_error(node: Node, keys: tuple[str, ...], message: str) -> InputError:
    parts = (f"line {node.start_mark.line + 1}", ".".join(keys), message)
    return InputError(": ".join(filter(None, parts)))
