"""Loading a user's function or class from `file.py:name`. Only a command line or a call may name one, never a file."""

import contextlib
import hashlib
import inspect
import sys
import types
from collections.abc import Iterator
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
    sys.modules[module.__name__] = module  # dataclasses look their module up while it runs
    try:
        with _importing_from(Path(module.__file__).parent):
            exec(compile(source, module.__file__, "exec"), vars(module))
    except SystemExit as error:
        raise InputError(f'{file} exits as it loads: put its script under `if __name__ == "__main__":`') from error
    except Exception as error:
        raise InputError(f"{file} failed to load: {type(error).__name__}: {error}") from error
    finally:
        del sys.modules[module.__name__]
    if not callable(getattr(module, name, None)):
        raise unknown(f"function in {file}", name, (key for key, value in vars(module).items() if callable(value)))
    return getattr(module, name)


def installed(module: types.ModuleType | None) -> bool:
    """It is no file of the user's own, so any process can be expected to import it."""
    if module is None or module.__name__ == "__main__":
        return False
    file = str(vars(module).get("__file__") or "")
    ours = module.__name__.partition(".")[0] in ("bidarena", *sys.stdlib_module_names)
    return ours or not file.endswith(".py") or "site-packages" in file or "dist-packages" in file


@contextlib.contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """A file imports its own neighbours, as a script does, even if another bidder has loaded a `config.py` too."""
    taken = {name.partition(".")[0] for name, module in list(sys.modules.items()) if _has_namesake(folder, module)}

    def set_aside() -> dict[str, types.ModuleType]:
        return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in taken}

    earlier = set_aside()
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        for name, module in set_aside().items():
            module.__name__ = f"{name} in {folder}"  # or a worker would be told to import the earlier one
        sys.modules.update(earlier)


def _has_namesake(folder: Path, module: Any) -> bool:
    if not isinstance(module, types.ModuleType) or module.__name__ == "__main__" or installed(module):
        return False
    stem = folder.joinpath(*module.__name__.split("."))
    files = (stem.with_suffix(".py"), stem / "__init__.py")
    return any(file.is_file() and file.resolve() != Path(str(module.__file__)).resolve() for file in files)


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
