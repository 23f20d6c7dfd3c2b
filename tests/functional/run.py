#!/usr/bin/env python3
"""Runs the functional tests: all of them, or those whose full name contains one of the words."""
import argparse
import multiprocessing
import sys
import time
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE), str(HERE.parents[1] / "contrib")]
sys.dont_write_bytecode = True  # the source tree may be read-only


def flatten(suite):
    for entry in suite:
        yield from flatten(entry) if isinstance(entry, unittest.TestSuite) else [entry]


# Workers inherit this list, and are handed positions in it.
TESTS = list(flatten(unittest.defaultTestLoader.discover(str(HERE))))


def run_one(position):
    """Returns the test's outcome and what to print about it."""
    test, result = TESTS[position], unittest.TestResult()
    began = time.monotonic()
    unittest.TestSuite([test]).run(result)
    title = f"{test.id()} ({time.monotonic() - began:.1f} s)"
    if problems := result.errors + result.failures:
        return "failed", "\n".join([f"FAIL  {title}", *(f"{t}\n{trace}" for t, trace in problems)])
    if result.skipped:
        return "skipped", f"skip  {test.id()}: {result.skipped[0][1]}"
    return "passed", f"ok    {title}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("-j", "--jobs", type=int, default=2, help="tests at a time (2)")
    options = parser.parse_args()
    chosen = [position for position, test in enumerate(TESTS)
              if any(word in test.id() for word in options.words or [""])]
    if not chosen:
        parser.error("no test has such a name")
    counts = {"passed": 0, "failed": 0, "skipped": 0}
    with multiprocessing.get_context("fork").Pool(options.jobs) as pool:
        for outcome, report in pool.imap_unordered(run_one, chosen):
            counts[outcome] += 1
            print(report, flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
