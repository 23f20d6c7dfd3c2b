"""A database that a release wrote gives the same answers in every later one.

formats/N.sql is a dump from a run on regtest, and N.json what the calls gave then. Neither changes.
"""
import contextlib
import json
import sqlite3
from pathlib import Path

from harness import Case

FORMATS = Path(__file__).parent / "formats"


def within(found, then):
    """`found`, less the fields that have been added since."""
    if isinstance(then, dict) and isinstance(found, dict):
        return {key: within(found[key], then[key]) for key in then if key in found}
    if isinstance(then, list) and isinstance(found, list) and len(found) == len(then):
        return [within(*pair) for pair in zip(found, then)]
    return found


class Formats(Case):
    def test_format_2_opens_whole(self):
        (self.datadir / "regtest").mkdir(parents=True)
        with contextlib.closing(sqlite3.connect(self.datadir / "regtest/spvd.db")) as database:
            database.executescript((FORMATS / "2.sql").read_text(encoding="utf-8"))
        absent = self.peer(self.chain())
        absent.go_down()
        self.wait_status(self.start(absent, "--gap-limit", 2, "--confirmations", 2), peers=0)
        for call, then in json.loads((FORMATS / "2.json").read_text(encoding="utf-8")).items():
            found = self.cli(*call.split())
            found = found[:len(then)] if call == "events" else found
            self.assertEqual(within(found, then), then, call)
