"""CSV files that pandas, R and spreadsheets all read as they were meant."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from rtbene_ros.runtime.files import written_whole

Cell = str | float | None  # None is left empty
WriteRow = Callable[[Iterable[Cell]], object]
_FORMULA = re.compile(r"[=+\-@\s]")
_VALUE = re.compile(r"[\d\W_]+(e[+-]?\d+)?|n/?a|nan|null|none|inf|true|false|[tf]", re.IGNORECASE)


@lru_cache(maxsize=256)
def as_text(name: str, guard: str = "./") -> str:
    """Put `guard` before a name that would be read as a formula, a number, a date or nothing.

    The default leaves a file's name valid.
    """
    return guard + name if _FORMULA.match(name) or _VALUE.fullmatch(name) else name


@contextmanager
def csv_rows(path: Path, columns: Iterable[str]) -> Iterator[WriteRow]:
    """Yield a function that adds a row. The file appears when the block succeeds."""
    with (
        written_whole(path) as part,
        part.open("w", newline="", encoding="utf-8-sig", errors="backslashreplace") as file,
    ):
        rows = csv.writer(file)
        rows.writerow(columns)
        yield rows.writerow
