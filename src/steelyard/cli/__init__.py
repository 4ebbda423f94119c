"""The command line: arguments, progress bars and exit codes. No logic."""

import atexit
import gc
import os
import sys

import typer

from steelyard.cli import console, interrupts
from steelyard.cli.app import program
from steelyard.core.errors import InputError, SteelyardError

# Python's default of 700 has it search the libraries' objects again and again as they are imported.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # the last collection would free only what the system is about to
    console.prepare_streams()
    try:
        with interrupts.prompt_interrupts():
            app = program(*sys.argv[1:2])
            # On Windows, Typer would take a text, a column or `--missing ?` for a file pattern.
            code = app(prog_name="steelyard", standalone_mode=False, windows_expand_args=False)
            if code == interrupts.INTERRUPTED:
                interrupts.leave()
        sys.exit(code)
    except KeyboardInterrupt:  # before Typer is ready for it
        interrupts.leave()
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
