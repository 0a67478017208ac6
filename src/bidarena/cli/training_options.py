"""What `train` and `exploit` share on the command line."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from bidarena.cli.terminal import progress_bar, quiet_stdout

DeviceOption = Annotated[str, typer.Option(metavar="NAME", help="Where torch trains: cpu, cuda, cuda:1, mps.")]


@contextlib.contextmanager
def training(label: str, out: Path | None) -> Iterator[Callable[[float, float], None]]:
    try:
        with quiet_stdout(), progress_bar(label) as progress:
            yield progress
    except KeyboardInterrupt:
        if out is not None and any(out.rglob("policy.npz")):
            print(f"Stopped. {out} keeps the best policy so far: repeat the command with --resume.", file=sys.stderr)
        raise
