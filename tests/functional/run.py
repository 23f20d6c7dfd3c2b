#!/usr/bin/env python3
"""Runs the functional tests: all of them, or those whose full name contains one of the words."""
import argparse
import json
import math
import multiprocessing
import os
import sys
import time
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE), str(HERE.parents[1] / "contrib")]
sys.dont_write_bytecode = True  # the source tree may be read-only

from harness import BUILD  # noqa: E402

TIMES = BUILD / "functional-times.json"


def flatten(suite):
    for entry in suite:
        yield from flatten(entry) if isinstance(entry, unittest.TestSuite) else [entry]


# Workers inherit this list, and are handed positions in it.
TESTS = list(flatten(unittest.defaultTestLoader.discover(str(HERE))))
STOP = multiprocessing.get_context("fork").Event()


def run_one(position):
    """Returns the test's name, its seconds, its outcome and what to print about it."""
    if STOP.is_set():
        return None
    test, result = TESTS[position], unittest.TestResult()
    began, cpu_before = time.monotonic(), sum(os.times()[:4])
    unittest.TestSuite([test]).run(result)
    seconds, cpu = time.monotonic() - began, sum(os.times()[:4]) - cpu_before
    title = f"{test.id()} ({seconds:.1f} s, {cpu:.1f} s of CPU)"
    if problems := result.errors + result.failures:
        traces = (f"{failed}\n{trace}" for failed, trace in problems)
        return test.id(), seconds, "failed", "\n".join([f"FAIL  {title}", *traces])
    if result.skipped:
        return test.id(), seconds, "skipped", f"skip  {test.id()}: {result.skipped[0][1]}"
    return test.id(), seconds, "passed", f"ok    {title}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("-j", "--jobs", type=int, default=8 * len(os.sched_getaffinity(0)),
                        help="tests at a time (eight for each core, since they mostly wait)")
    parser.add_argument("-x", "--fail-fast", action="store_true",
                        help="start no test after one has failed")
    options = parser.parse_args()
    chosen = [position for position, test in enumerate(TESTS)
              if any(word in test.id() for word in options.words or [""])]
    if not chosen:
        parser.error("no test has such a name")
    # The longest go first, so that none is left running alone at the end.
    times = json.loads(TIMES.read_text()) if TIMES.exists() else {}
    chosen.sort(key=lambda position: -times.get(TESTS[position].id(), math.inf))
    counts = {"passed": 0, "failed": 0, "skipped": 0}
    with multiprocessing.get_context("fork").Pool(min(options.jobs, len(chosen))) as pool:
        for name, seconds, outcome, report in filter(None, pool.imap_unordered(run_one, chosen)):
            if outcome == "failed" and options.fail_fast:
                STOP.set()
            times[name] = seconds
            counts[outcome] += 1
            print(report, flush=True)
    draft = TIMES.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps(times))
    draft.replace(TIMES)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
