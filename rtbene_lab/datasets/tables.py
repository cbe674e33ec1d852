"""The data sets' label tables."""

import csv
import io
import math
from collections.abc import Callable, Mapping
from typing import Any

from rtbene_ros.errors import RtbeneError

Columns = Mapping[str, Callable[[str], Any]]  # each wanted column, and what parses it


def number(text: str) -> float:
    """Parses a cell that must be finite."""
    if not math.isfinite(value := float(text)):
        raise ValueError(text)
    return value


def one_of(*choices: str) -> Callable[[str], str]:
    """A parser of cells that must be one of these words, in any case."""
    return lambda text: choices[choices.index(text.lower())]


def vector(name: str) -> Columns:
    """The columns `name_x`, `name_y` and `name_z`."""
    return {f"{name}_{axis}": number for axis in "xyz"}


PEOPLE: Columns = {"file": str, "person": str, "split": one_of("train", "val")}
MANIFEST: Columns = {
    "file": str,
    "group": str,
    "split": PEOPLE["split"],
    "label": one_of("open", "closed"),
}
HEAD_POSES: Columns = {
    "file": str,
    "person": lambda text: f"{int(text):02}",
    "tilt_deg": number,
    "pan_deg": number,
}


def read_table(
    content: bytes, name: str, columns: Columns, header: bool = True
) -> list[dict[str, Any]]:
    """The rows of a CSV file. Empty rows, and spaces round a value, do not count."""
    try:
        text = content.decode("utf-8-sig")
        delimiter = max(";\t,", key=text.lstrip().partition("\n")[0].count)
        reader = csv.reader(io.StringIO(text, None), delimiter=delimiter, skipinitialspace=True)
        lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except (UnicodeError, csv.Error) as error:
        raise RtbeneError(f"{name} is not a CSV file in UTF-8; save it as one") from error
    lines = [line for line in lines if any(line[1])]
    (_, names), *body = (lines or [(0, [])]) if header else [(0, list(columns)), *lines]
    names = [cell.lower() for cell in names]
    if missing := [column for column in columns if names.count(column) != 1]:
        raise RtbeneError(f"the first line of {name} must name one column {missing[0]!r}")

    rows = []
    for line, cells in body:
        if any(cells[len(names) :]):
            raise RtbeneError(f"line {line} of {name} has more values than it has columns")
        given, row = dict(zip(names, cells, strict=False)), {}
        for column, parse in columns.items():
            if not (value := given.get(column)):
                raise RtbeneError(f"line {line} of {name} has no {column}")
            try:
                row[column] = parse(value)
            except ValueError as error:
                raise RtbeneError(f"line {line} of {name}: {value!r} is no {column}") from error
        rows.append(row)
    return rows
