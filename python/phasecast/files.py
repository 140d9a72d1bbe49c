"""Writing a file so that a failure leaves the earlier one whole."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from phasecast.errors import InputError


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name to write to, which takes the place of `path` only if the block succeeds."""
    if path.exists() and not path.is_file() and not path.is_dir():
        # A pipe or a device is written to, never replaced.
        yield path
        return
    target = path.resolve()
    draft = target.with_name(f".{os.urandom(6).hex()}{path.suffix}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.is_file():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
