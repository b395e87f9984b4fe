"""The entry point: routes a call, and turns every error into one line and an exit code."""

import gc
import os
import sys

from recall.errors import RecallError, StorageError
from recall_cli import output

_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def script() -> int:
    """`main` for the installed command, which need not free its objects one by one at exit."""
    status = main()
    if sys.modules.keys().isdisjoint(("atexit", "threading")):  # So nothing else has to finish.
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        except (OSError, ValueError, AttributeError):
            return status
        os._exit(status)
    return status


def main() -> int:
    # Looking for cycles, during imports and again at exit, would take a tenth of a warm search.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        return _guarded()
    finally:
        gc.freeze()


def _guarded() -> int:
    output.prepare()
    try:
        status = _route(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except Exception as error:
        if _reader_left(error):
            output.drain()  # The reader has what it wanted.
            return 0
        if os.environ.get("RECALL_DEBUG"):
            raise
        try:
            return _explain(error)
        except OSError:  # Not even stderr can be written.
            return StorageError.exit_code
        finally:
            output.drain()
    return status


def _route(args: list[str]) -> int:
    if args[:1] == ["search"]:
        from recall_cli import fast_search

        if options := fast_search.options(args[1:]):
            return fast_search.run(**options)
    if args[:1] == ["hook"] and "-h" not in args and "--help" not in args:
        from recall_cli import fast_hook

        return fast_hook.main(args[1:])
    if len(args) == 2 and args[0] in ("--slug", "--repo-id"):
        from recall import locations

        output.say((locations.slug if args[0] == "--slug" else locations.repo_id)(args[1]))
        return 0
    from recall_cli import app

    return app.run(args)


def _reader_left(error: Exception) -> bool:
    """Windows calls a write to a closed pipe an invalid argument."""
    from errno import EINVAL

    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == EINVAL:
        return error.filename is None and error.winerror is None
    return isinstance(error, BrokenPipeError)


def _explain(error: Exception) -> int:
    if isinstance(error, RecallError):
        output.fail(str(error))
        return error.exit_code
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        output.fail(f"{place}{error.strerror or error}; check the path, its rights and the disk")
        return StorageError.exit_code
    output.fail(
        f"internal error ({type(error).__name__}: {error});"
        " run it again with RECALL_DEBUG=1 and report the trace"
    )
    return RecallError.exit_code
