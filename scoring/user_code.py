"""Loading a user's function or class from `file.py:name`. Only a command line or a call may name one, never a file."""

import hashlib
import inspect
import sys
import types
from pathlib import Path
from typing import Any

from bidarena.scoring.errors import InputError, unknown
from bidarena.scoring.inputs import read_text


def names_code(spec: str) -> bool:
    return spec.lower().endswith(".py") or ".py:" in spec.lower()


def load_code(spec: str) -> Any:
    """Run the file that `spec` names, and return the named object from it.

    The module is left out of `sys.modules`, so cloudpickle sends its functions to workers by value.
    """
    if spec.lower().endswith(".py"):
        raise InputError(f"{spec} names a file but no function in it: write {spec}:NAME")
    file, _, name = spec.rpartition(":")
    source = read_text(file)
    module = types.ModuleType(f"bidarena_user_{hashlib.sha256(source.encode()).hexdigest()}")
    module.__file__ = str(Path(file).resolve())
    folder = str(Path(module.__file__).parent)
    sys.modules[module.__name__] = module  # dataclasses look their module up while it runs
    sys.path.insert(0, folder)  # as for a script, so that it can import its neighbours
    try:
        exec(compile(source, module.__file__, "exec"), vars(module))
    except Exception as error:
        raise InputError(f"{file} failed to load: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(folder)
        del sys.modules[module.__name__]
    if not callable(getattr(module, name, None)):
        raise unknown(f"function in {file}", name, (key for key, value in vars(module).items() if callable(value)))
    return getattr(module, name)


def code_hash(code: Any) -> str:
    """SHA-256 of the file that defines `code`, with line ends as the file has them; empty if there is no file."""
    module = getattr(code, "__module__", None) or ""
    if module.startswith("bidarena_user_"):
        return module.removeprefix("bidarena_user_")
    try:
        file = inspect.getfile(code if inspect.isroutine(code) or inspect.isclass(code) else type(code))
        return hashlib.sha256(read_text(file).encode()).hexdigest()
    except (TypeError, OSError, InputError):
        return ""
