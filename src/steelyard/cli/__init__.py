"""The command line: arguments, progress bars and exit codes. No logic."""

import io
import os
import signal
import sys

import typer

from steelyard.cli import console
from steelyard.cli.app import app
from steelyard.core.errors import InputError, SteelyardError

_INTERRUPTED = 130


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Schedulers and containers stop a process this way; it clears up as it does for Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        code = app(prog_name="steelyard", standalone_mode=False)
        if code == _INTERRUPTED:
            # An ordinary exit would wait for the fits that are still running on other threads.
            console.tell("steelyard: interrupted.")
            os._exit(code)
        sys.exit(code)
    except typer.TyperException as error:
        console.tell(f"steelyard: {error.format_message()} See steelyard --help.")
        sys.exit(2)
    except MemoryError:
        console.tell("steelyard: out of memory. Use fewer rows or columns, or a lower --jobs.")
        sys.exit(1)
    except BrokenPipeError:  # as when `head` has seen enough
        os._exit(0)
    except SteelyardError as error:
        console.tell(f"steelyard: {error.in_full.say(error.lang)}")
        sys.exit(2 if isinstance(error, InputError) else 1)
