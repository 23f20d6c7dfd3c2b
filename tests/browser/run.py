#!/usr/bin/env python3
"""Runs the browser tests, in one Chromium. It takes unittest's options, such as -k WORD."""
import sys
import unittest
from pathlib import Path

if __name__ == "__main__":
    sys.dont_write_bytecode = True  # the source tree may be read-only
    folder = str(Path(__file__).resolve().parent)
    unittest.main(None, argv=[sys.argv[0], "discover", "-v", "-s", folder, *sys.argv[1:]])
