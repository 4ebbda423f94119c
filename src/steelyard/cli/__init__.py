"""The command line: arguments, progress bars and exit codes. No logic."""

import io
import sys

import typer

from steelyard.cli import commands, console
from steelyard.errors import InputError, SteelyardError


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        sys.exit(commands.app(prog_name="steelyard", standalone_mode=False))
    except typer.TyperException as error:
        console.tell(f"steelyard: {error.format_message()} See steelyard --help.")
        sys.exit(2)
    except SteelyardError as error:
        console.tell(f"steelyard: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
