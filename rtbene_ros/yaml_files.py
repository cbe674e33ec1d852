"""Reading the small YAML files that people type."""

import math
from pathlib import Path
from typing import Any

import yaml

from rtbene_ros.errors import RtbeneError

_MAX_SIZE = 4_000_000  # bytes


class _TextLoader(yaml.BaseLoader):
    """Leaves every value as text, so that `no` and `007` stay names."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping, seen = super().construct_mapping(node, deep), set()
        for key, _ in node.value:
            if key.value in seen:
                raise RtbeneError(f"line {key.start_mark.line + 1}: {key.value!r} is given twice")
            seen.add(key.value)
        return mapping


def read_small(path: Path) -> bytes:
    """A file's content, unless it is far too large to have been typed."""
    with path.open("rb") as file:
        content = file.read(_MAX_SIZE + 1)
    if len(content) > _MAX_SIZE:
        raise RtbeneError(f"it is over the limit of {_MAX_SIZE // 10**6} MB")
    return content


def parse_yaml(content: bytes) -> Any:
    """The first document, as dictionaries, lists and text; None if there is none."""
    try:
        return next(yaml.load_all(content, _TextLoader), None)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise RtbeneError(f"not valid YAML: {line}{error.problem}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise RtbeneError("not valid YAML, or not saved as UTF-8") from error


def numbers(name: str, values: Any, count: int | None = None) -> list[float]:
    """The finite numbers in a list, which has `count` of them if that is given."""
    try:
        found = [float(value) for value in values] if isinstance(values, list) else None
    except (TypeError, ValueError):
        found = None
    if found is None or count not in (None, len(found)) or not all(map(math.isfinite, found)):
        wanted = "a number" if count == 1 else f"{count or 'a list of'} numbers"
        raise RtbeneError(f"{name} must be {wanted}, not {str(values)[:80]}")
    return found
