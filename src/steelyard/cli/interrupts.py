"""Ending the program promptly at Ctrl-C, whatever it is doing."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NoReturn

from steelyard.cli import console

INTERRUPTED = 130
_SECONDS_TO_CLEAR_UP = 1.5  # after that it is as if killed, which the outputs are built to survive
_LEAVING = threading.Lock()


def leave() -> NoReturn:
    """Exit at once: an ordinary exit is not safe while other threads are still in native code."""
    with _LEAVING:
        try:
            console.show_cursor()
            console.tell("steelyard: interrupted.")
            sys.stderr.flush()
        finally:
            os._exit(INTERRUPTED)


@contextmanager
def prompt_interrupts() -> Iterator[None]:
    """Leave soon after Ctrl-C even if the main thread is in native code, and cannot notice it."""
    # Schedulers and containers send the first, and Ctrl-Break on Windows the second.
    for name in ("SIGTERM", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with ExitStack() as stack:
        with suppress(OSError):  # a sandbox may allow no sockets
            # Python writes here from its C handler. Windows takes only a socket.
            reader, writer = map(stack.enter_context, socket.socketpair())
            writer.setblocking(False)
            earlier = signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False)
            watcher = threading.Thread(target=_watch, args=(reader,), daemon=True)
            watcher.start()
            stack.callback(watcher.join)
            stack.callback(writer.shutdown, socket.SHUT_WR)
            stack.callback(signal.set_wakeup_fd, earlier)
        yield


def _watch(signals: socket.socket) -> None:
    while number := signals.recv(1):
        # The server has a handler of its own, which lets requests finish.
        if signal.getsignal(number[0]) is signal.default_int_handler:
            time.sleep(_SECONDS_TO_CLEAR_UP)
            leave()
