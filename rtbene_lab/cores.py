"""Sharing the preparation of data among the processor's cores."""

from collections.abc import Callable, Iterable, Iterator
from itertools import batched, chain, islice

from rtbene_ros.errors import require_extra

# Takes a lot of items, and the lot's number.
type Work[Item, Result] = Callable[[list[Item], int], Iterable[Result]]


def shared_out[Item, Result](
    work: Work[Item, Result], items: Iterable[Item], lot: int = 200
) -> Iterator[Result]:
    """The results in order. Work that seeds itself by the lot gives the same on any machine."""
    require_extra("train", "joblib")
    from joblib import Parallel, cpu_count, delayed

    lots = enumerate(map(list, batched(items, lot)))
    while at_once := list(islice(lots, cpu_count())):  # in rounds, as `items` may be shared out too
        jobs = [delayed(_done)(work, some, number) for number, some in at_once]
        yield from chain.from_iterable(Parallel(-1 if len(jobs) > 1 else 1)(jobs))


def _done[Item, Result](work: Work[Item, Result], items: list[Item], number: int) -> list[Result]:
    return list(work(items, number))
