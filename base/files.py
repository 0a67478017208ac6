"""Writing users' results so that a kill or a full disk never leaves half a file, and nothing is overwritten unasked."""

import io
import json
import os
import re
from pathlib import Path
from typing import Any

from bidarena.base.errors import InputError

LEFTOVER = re.compile(r"\.lock|\..+\.(\d+|json)\.(partial|tmp)")
"""What a killed run can leave before its first file: its lock, and a file that was not yet renamed."""


def write_atomically(path: Path, content: bytes) -> None:
    partial = path.parent / f".{path.name}.{os.getpid()}.partial"
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if partial.exists():
            partial.unlink()


def write_all(file: io.RawIOBase, content: bytes) -> None:
    """A file without a buffer may take only a part at a time."""
    rest = memoryview(content)
    while rest:
        rest = rest[file.write(rest) :]


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, (json.dumps(value, indent=2, allow_nan=False) + "\n").encode())


def make_new_folder(path: Path) -> None:
    """Create `path`, which may exist only if it is empty but for leftovers."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        taken = any(each.is_dir() or not LEFTOVER.fullmatch(each.name) for each in path.iterdir())
    except OSError as error:
        raise InputError(f"cannot make the folder {path}: {error.strerror}") from None
    if taken:
        raise InputError(f"{path} already holds files: choose another --out, or go on with its run by --resume")
