"""Sharing the preparation of data among the processor's cores."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from rtbene_ros.errors import require_extra

Item, Result = TypeVar("Item"), TypeVar("Result")
Work = Callable[[list[Item], int], Iterable[Result]]  # takes a lot of items, and the lot's number


def shared_out(work: Work[Item, Result], items: Iterable[Item], lot: int = 200) -> Iterator[Result]:
    """The results in order. Work that seeds itself by the lot gives the same on any machine."""
    require_extra("train", "joblib")
    from joblib import Parallel, cpu_count, delayed

    rest = iter(items)
    lots = enumerate(iter(lambda: list(islice(rest, lot)), []))
    while at_once := list(islice(lots, cpu_count())):  # in rounds, as `items` may be shared out too
        jobs = [delayed(_done)(work, some, number) for number, some in at_once]
        yield from chain.from_iterable(Parallel(-1 if len(jobs) > 1 else 1)(jobs))


def _done(work: Work[Item, Result], items: list[Item], number: int) -> list[Result]:
    return list(work(items, number))
