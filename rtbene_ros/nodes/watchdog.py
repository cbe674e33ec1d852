"""Ends a process that is stuck in a library, so that its launch file starts it again.

Under load, Fast DDS 2.14 can loop for ever while it takes a message. It then holds the interpreter,
so no callback, diagnostic or signal handler runs again. It can also deadlock as nodes leave.
"""

import faulthandler
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_PATIENCE = 10.0  # seconds of CPU time, which a paused or starved process does not spend
_LAST_WORDS = 15  # seconds


@contextmanager
def watchdog() -> Iterator[None]:
    """A thread keeps putting off a fatal signal. Slow networks and Python code let it run."""
    done = threading.Event()

    def put_off() -> None:
        while not done.wait(_PATIENCE / 20):
            signal.setitimer(signal.ITIMER_VIRTUAL, _PATIENCE)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    faulthandler.register(signal.SIGVTALRM, chain=True)  # says where it was stuck
    thread = threading.Thread(target=put_off, name="watchdog")
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@contextmanager
def deadline() -> Iterator[Callable[[], object]]:
    """Yield a function after whose call the block must soon end, or the process does."""
    faulthandler.register(signal.SIGALRM, chain=True)
    try:
        yield lambda: signal.alarm(_LAST_WORDS)
    finally:
        signal.alarm(0)
