"""The base of every test: a temporary folder, peers, and the two programs."""
import functools
import itertools
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from testpeer import Peer, Purse, Regtest
from testpeer.miner import REGTEST_GENESIS

from .daemon import Daemon, check_health
from .environment import BUILD, PATIENCE
from .node import Node
from .relay import Relay

SOURCES = ("bloom", "filters", "blocks")
SHOP, MARK = Purse("shop"), Purse("mark")


def txids(*txs):
    return sorted(tx.txid for tx in txs)


def for_each_source(cls):
    """Turns each test_x of the class into one test per source, whose daemons get --source."""
    def variant(test, source):
        @functools.wraps(test)
        def run(self):
            self.source = source
            test(self)
        return run

    for name, test in list(vars(cls).items()):
        if name.startswith("test_"):
            delattr(cls, name)
            for source in SOURCES:
                setattr(cls, f"{name}_via_{source}", variant(test, source))
    return cls


class Case(unittest.TestCase):
    """Whatever its methods start is stopped when the test ends."""
    maxDiff = 4000
    source = None  # passed as --source

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="spvd-")
        self.addCleanup(folder.cleanup)
        self.dir = Path(folder.name)
        self.network = "regtest"
        self._serials = itertools.count()
        self.new_datadir()
        # Neither the user's own data folder nor their proxy may come into it.
        self.env = {name: value for name, value in os.environ.items()
                    if not name.lower().endswith("_proxy")}
        self.env["XDG_DATA_HOME"] = str(self.dir / "xdg")

    def new_datadir(self):
        """The next daemon starts from nothing."""
        self.datadir = self.dir / f"data{next(self._serials)}"

    def file(self, name, lines):
        path = self.dir / name
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return path

    # Peers

    def own(self, server):
        self.addCleanup(server.stop)
        return server

    def chain(self, clock=None):
        """A funded chain in memory, at height 102."""
        chain = Regtest()
        chain.clock = clock
        chain.fund()
        return chain

    def peer(self, chain, **options):
        return self.own(Peer(chain, **options))

    def node(self, **options):
        """A funded real node at height 102. It is both a chain and a peer."""
        node = Node(self.dir / f"node{next(self._serials)}", **options)
        self.addCleanup(node.kill)
        node.fund()
        return node

    def relay(self, node, **options):
        return self.own(Relay(node, **options))

    # spvd

    def command(self, peers, *args, via="--connect"):
        """For one peer or a list. A chain that spvd cannot know gets a --checkpoint."""
        peers = peers if isinstance(peers, list) else [peers]
        words = [word for peer in peers for word in (via, peer.endpoint)]
        if peers:
            chain = peers[0].chain
            self.network = chain.network
            if chain.active[0] != REGTEST_GENESIS and "--checkpoint" not in args:
                words += ["--checkpoint", chain.checkpoint(chain.first_height)]
        if self.source:
            words += ["--source", self.source]
        return [BUILD / "spvd", "--network", self.network, "--datadir", self.datadir, *words, *args]

    def spawn(self, command, **popen):
        """Runs any command line as a Daemon."""
        daemon = Daemon(command, **{"env": self.env, **popen})
        self.addCleanup(daemon.close)
        return daemon

    def start(self, peers, *args, via="--connect", **popen):
        return self.spawn(self.command(peers, *args, via=via), **popen)

    def live(self, peers, *args, **how):
        """Starts a daemon and waits for `synced`."""
        daemon = self.start(peers, *args, **how)
        daemon.wait("synced")
        return daemon

    def once(self, peers, *args, status=0, **how):
        """Runs a daemon with --once to its end."""
        daemon = self.start(peers, "--once", *args, **how)
        self.assertEqual(daemon.finish(), status, f"exit status\n{daemon.summary()}")
        return daemon

    def mark(self, chain, daemon):
        """Mines a payment to MARK, which must be watched, and waits until it is confirmed.

        The blocks before it have then been scanned, so a test can say what did not happen.
        """
        chain.mine(tx := chain.pay(MARK.script))
        daemon.wait("confirmed", tx)
        return tx

    # spv-cli

    def run_cli(self, *args, **run):
        """Returns the CompletedProcess, whatever its exit status."""
        words = [BUILD / "spv-cli", "--network", self.network, "--datadir", self.datadir, *args]
        options = {"env": self.env, "timeout": PATIENCE, "encoding": "utf-8", **run}
        done = subprocess.run([str(word) for word in words], capture_output=True, **options)
        check_health(done.returncode, done.stderr)
        return done

    def cli(self, *args):
        """The JSON result of a command that must succeed; for `events`, a list."""
        done = self.run_cli(*args)
        self.assertEqual(done.returncode, 0, f"spv-cli {args[0]}: {done.stderr}")
        if args[0] == "events":
            return [json.loads(line) for line in done.stdout.splitlines()]
        return json.loads(done.stdout or "null")

    def wait_status(self, daemon, **fields):
        """Waits until `status` shows those values, and returns all of it."""
        def shown():
            done = self.run_cli("status")
            status = json.loads(done.stdout) if done.returncode == 0 else {}
            return fields.items() <= status.items() and status
        return daemon.wait_until(shown, f"the status {fields}")

    def assert_fields(self, found, **fields):
        """Compares the named fields of an event or a result; None stands for an absent one."""
        self.assertEqual({name: found.get(name) for name in fields}, fields)
