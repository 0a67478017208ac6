import gc
import signal
import subprocess
import sys
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from bidarena.cli import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# With torch and Numba loaded, a full collection is slow, so let them be rare.
gc.set_threshold(700, 10, 1000)

# A shell starts a background job with SIGINT ignored, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True, scope="session")
def brief_adaptation():
    """A sweep's search takes 15 s a setting. Tests of what it finds set their own steps."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bidarena.evaluation.adaptation.STEPS", 10_000)
        yield


class Ran(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Ran(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def python():
    """Runs code in a new process, and returns what it printed."""

    def run(code, **options):
        done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=280, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
