"""Where things are, and how to wait for them."""
import os
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("SPVD_BUILD", ROOT / "build")).resolve()
DATA = Path(os.environ.get("SPVD_TEST_DATA", ROOT / "../shared/data")).resolve()

# Seconds until a wait fails. Only a failing test takes that long, so it allows for a busy machine.
PATIENCE = float(os.environ.get("SPVD_TEST_PATIENCE", 90))


def data_file(name):
    """The path of a file of public data. Skips the test if it is absent."""
    if not (DATA / name).exists():
        raise unittest.SkipTest(f"no {name} in $SPVD_TEST_DATA")
    return DATA / name


def wait_for(condition, what, seconds=PATIENCE):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + seconds
    pause = 0.005
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {seconds:g} s for {what}")
        time.sleep(pause)
        pause = min(1.5 * pause, 0.1)
    return result
