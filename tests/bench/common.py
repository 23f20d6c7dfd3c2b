"""What the whole-program benchmarks and the soak share. Import it before `harness` or `testpeer`.

$SPVD_BUILD names the folder of the programs (build), $BITCOIND the node (bitcoind, else
litecoind), and $SPVD_CHAINS the folder that keeps mined chains (~/.cache/spvd/chains).

A wrong result ends a benchmark with status 1. A missed target is only marked, since it may be the
machine that is busy.
"""
import contextlib
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
sys.path[1:1] = [str(HERE.parent / "functional"), str(HERE.parents[1] / "contrib")]
sys.dont_write_bytecode = True  # the source tree may be read-only

from harness import BUILD, Daemon, Node  # noqa: E402
from harness.histories import TPUB  # noqa: E402
from testpeer.miner import REGTEST_GENESIS  # noqa: E402

CHAINS = Path(os.environ.get("SPVD_CHAINS") or Path.home() / ".cache/spvd/chains").resolve()
RECEIVING = f"wpkh({TPUB}/0/*)"
LONGEST_RUN = 1800  # seconds


def check(holds, complaint):
    if not holds:
        sys.exit(f"wrong result: {complaint}")


def check_same(found, expected, what):
    """Compares two collections of distinct values, in any order."""
    missing, extra = set(expected) - set(found), set(found) - set(expected)
    check(not missing and not extra and len(found) == len(expected),
          f"{what}: {len(found)} for {len(expected)}; "
          f"missing {sorted(missing)[:3]}, unexpected {sorted(extra)[:3]}")


def report(name, value, unit="", at_most=None, at_least=None):
    """Prints a figure beside its target, if it has one."""
    figure = f"{value:,}" if isinstance(value, int) else f"{value:,.{3 if abs(value) < 10 else 1}f}"
    target = ""
    if at_most is not None:
        target = f"at most {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    if at_least is not None:
        target = f"at least {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    print(f"  {name:<50}{figure:>10} {unit:<6} {target}".rstrip(), flush=True)


def node_name(node):
    return node.rpc("getnetworkinfo")["subversion"].strip("/")


class Usage(NamedTuple):
    wall: float  # seconds
    cpu: float
    peak_mib: float
    confirmed: list  # txids


class Running(Daemon):
    """A daemon whose events are stamped on arrival, and whose use of the machine can be read."""

    def __init__(self, command):
        self.started = time.monotonic()
        self.arrivals = {}  # by an event's name and txid: when the latest such event came
        super().__init__(command)
        self._proc = Path(f"/proc/{self.process.pid}")

    def arrival(self, event, tx=None):
        key = (event, tx and tx.txid)
        return self.wait_until(lambda: self.arrivals.get(key), f"the event {key}")

    def seconds_until_synced(self):
        return self.arrival("synced") - self.started

    def mib(self, field="VmRSS"):
        fields = dict(row.split(":", 1) for row in (self._proc / "status").read_text().splitlines())
        return int(fields[field].split()[0]) / 1024

    def cpu_seconds(self):
        """Of the threads that are alive, to the nanosecond."""
        return sum(int(path.read_text().split()[0])
                   for path in self._proc.glob("task/*/schedstat")) / 1e9

    def descriptors(self):
        return len(os.listdir(self._proc / "fd"))

    def _on_output(self, line):
        now = time.monotonic()
        super()._on_output(line)
        self.arrivals[self.events[-1]["event"], self.events[-1].get("txid")] = now


class Bench(contextlib.ExitStack):
    """A temporary folder and the two programs. What it starts is stopped at its end."""

    def __enter__(self):
        self.dir = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="spvd-bench-")))
        self._serials = itertools.count()
        self.new_datadir()
        return self

    def new_datadir(self):
        self.datadir = self.dir / f"data{next(self._serials)}"

    def file(self, lines):
        path = self.dir / f"file{next(self._serials)}"
        path.write_text("".join(f"{line}\n" for line in lines))
        return path

    def own(self, server):
        self.callback(server.stop)
        return server

    def node(self, make=Node):
        """A real node, in a new folder."""
        try:
            return self.own(make(self.dir / f"node{next(self._serials)}"))
        except unittest.SkipTest as absence:
            sys.exit(str(absence))

    def start(self, peers, *args):
        daemon = Running(self._spvd(peers, args))
        self.callback(daemon.close)
        return daemon

    def once(self, peers, *args):
        """Runs spvd --once. GNU time starts it, or this process would count in its peak memory."""
        timer = shutil.which("time") or sys.exit("install GNU time")
        usage, events = self.dir / "usage", self.dir / "events"
        command = [timer, "-f", "%U %S %M", "-o", usage, *self._spvd(peers, ["--once", *args])]
        with events.open("w") as output:
            began = time.monotonic()
            done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True,
                                  timeout=LONGEST_RUN)
            wall = time.monotonic() - began
        check(done.returncode == 0, f"spvd ended with {done.returncode}:\n{done.stderr[-1500:]}")
        user, system, peak_kib = map(float, usage.read_text().split())
        with events.open() as lines:
            confirmed = [e["txid"] for e in map(json.loads, lines) if e["event"] == "confirmed"]
        return Usage(wall, user + system, peak_kib / 1024, confirmed)

    def cli_text(self, *args):
        done = subprocess.run(self._words("spv-cli", args), capture_output=True, text=True)
        check(done.returncode == 0, f"spv-cli {args[0]}: {done.stderr}")
        return done.stdout

    def cli(self, *args):
        return json.loads(self.cli_text(*args))

    def receiving_scripts(self, count):
        """The first scripts of RECEIVING."""
        rows = self.cli("derive", RECEIVING, "--count", count)
        return [bytes.fromhex(row["script"]) for row in rows]

    def _spvd(self, peers, args):
        words = [word for peer in peers for word in ("--connect", peer.endpoint)]
        if (chain := peers[0].chain).at(0) != REGTEST_GENESIS:
            words += ["--checkpoint", chain.checkpoint(0)]
        return self._words("spvd", [*words, *args])

    def _words(self, program, args):
        words = [BUILD / program, "--network", "regtest", "--datadir", self.datadir, *args]
        return [str(word) for word in words]
