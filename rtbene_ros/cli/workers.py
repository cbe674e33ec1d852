"""Several inputs of `rtbene analyze` at once, each in a process of its own."""

import logging
import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from rtbene_ros.cli.analysis import Analysis, Lines, Task
from rtbene_ros.errors import RtbeneError
from rtbene_ros.runtime.devices import choose_device
from rtbene_ros.runtime.files import writing
from rtbene_ros.settings import RuntimeSettings

_log = logging.getLogger("rtbene_ros")
_MOST_JOBS = 8  # by default; each takes nearly 200 MB
_WORTH_IT = 600  # frames that pay for starting processes
_FIRST_FRAME = 8  # frames' worth of time that an input's first takes, since all of it is searched
_POLL = 0.2  # seconds
_shared: tuple[Analysis, Any, BufferingHandler]  # in a worker; the second counts frames


def usual_jobs(tasks: list[Task], runtime: RuntimeSettings) -> int:
    """One for each core, unless the work is too short for that to help, or goes to a GPU."""
    frames = sum(_FIRST_FRAME + (task.source.length or _WORTH_IT) for task in tasks)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    if frames < _WORTH_IT or choose_device(runtime.device) != "cpu":
        return 1
    return min(max((cores or 1) // runtime.threads, 1), _MOST_JOBS)


def in_parallel(
    analysis: Analysis, tasks: Mapping[int, Task], jobs: int, add_frames: Callable[[int], None]
) -> Generator[tuple[int, Lines], None, None]:
    """Each task's number and lines as it ends, with its `fault` set. Closing this stops all."""
    context = multiprocessing.get_context("spawn")
    count, counted, said = context.Value("q"), 0, set()
    queue = iter(tasks)
    running: dict[Future[tuple[str, list[str]]], int] = {}
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(jobs, context, _start, (replace(analysis), count)) as pool,
    ):
        try:
            while True:
                while len(running) < 2 * jobs and (index := next(queue, None)) is not None:
                    running[pool.submit(_work, tasks[index], Path(folder, str(index)))] = index
                if not running:
                    return
                finished, _ = wait(running, _POLL, FIRST_COMPLETED)
                counted, before = count.value, counted
                add_frames(counted - before)
                for future in finished:
                    index = running.pop(future)
                    tasks[index].fault, warnings = future.result()
                    for text in (it for it in warnings if it not in said):
                        said.add(text)
                        _log.warning("%s", text)
                    yield index, _taken(Path(folder, str(index)))
        except BrokenProcessPool as error:
            raise RtbeneError("a job was killed, perhaps for its memory; lower --jobs") from error
        finally:
            for worker in multiprocessing.active_children():
                worker.kill()


def _taken(path: Path) -> Lines:
    with path.open(encoding="utf-8") as file:
        yield from file
    path.unlink()


def _start(analysis: Analysis, count: Any) -> None:
    global _shared
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _shared = analysis, count, BufferingHandler(capacity=10_000)
    _log.addHandler(_shared[2])


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(task: Task, output: Path) -> tuple[str, list[str]]:
    """The input's fault, and the warnings that it gave."""
    analysis, count, log = _shared
    with writing(output), output.open("w", encoding="utf-8") as file:
        for line in analysis.lines(task):
            file.write(line)
            with count.get_lock():
                count.value += 1
    warnings = [record.getMessage() for record in log.buffer]
    log.flush()
    return task.fault, warnings
