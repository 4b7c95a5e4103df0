"""The `ddpref` command. The library loads only once a command runs, so that help is quick."""

import gc
import os
import sys
import threading
from collections.abc import Sequence

from ddpref.errors import Error, InfeasibleError, UndecidedError

_WITHOUT_GC = 2.0  # seconds
_STATUS = {InfeasibleError: 3, UndecidedError: 4}
_BAD_INPUT, _BAD_USAGE, _FAULT, _INTERRUPTED, _PIPE_CLOSED = 1, 2, 70, 130, 141


def main() -> int:
    """Run the command as a process of its own."""
    # Numba and Polars make a great many lasting objects, which the collector would walk again and
    # again while they load, and once more at the exit. Only a long command needs it at all.
    gc.disable()
    later = threading.Timer(_WITHOUT_GC, gc.enable)
    later.daemon = True
    later.start()
    for stream in (sys.stdout, sys.stderr):
        if stream and hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    status = run(sys.argv[1:])
    if status and sys.stdout:  # what could not be written must not be tried again at the exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()
    return status


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit status."""
    try:
        return _run(arguments)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:
        return _PIPE_CLOSED


def _run(arguments: Sequence[str]) -> int:
    from cyclopts import CycloptsError

    from ddpref.cli import console
    from ddpref.cli.app import app, usage_error

    try:
        with console.reporting():
            app(list(arguments))
            print(end="", flush=True)
        return 0
    except CycloptsError as error:
        message, status = usage_error(error), _BAD_USAGE
    except Error as error:
        message, status = str(error), _STATUS.get(type(error), _BAD_INPUT)
    except BrokenPipeError, KeyboardInterrupt, SystemExit:
        raise
    except OSError as error:
        message = f"{error.strerror or error}: {error.filename or 'the output'}."
        status = _BAD_INPUT
    except MemoryError:
        message, status = "Out of memory. A Parquet pool is streamed, and needs far less.", _FAULT
    except BaseException as error:  # a panic in Polars is no Exception
        if os.environ.get("DDPREF_DEBUG"):
            raise
        message = f"A fault in ddpref ({error!r:.300}). Set DDPREF_DEBUG=1 to see where."
        status = _FAULT
    console.tell(f"Error: {message}", "red")
    return status
