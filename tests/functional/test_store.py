"""Crashes, a full disk, and databases that are not ours to change."""
import itertools
import shutil
import sqlite3
from contextlib import closing

from harness import SHOP, Case, for_each_source, txids
from harness.histories import trade
from harness.relay import delay
from testpeer import wire


class StoreCase(Case):
    def assert_one_log(self, runs, txs):
        """Across the runs, each id names one event, and each transaction is confirmed once."""
        log = {}
        for event in (event for daemon in runs for event in daemon.events):
            self.assertEqual(log.setdefault(event["id"], event), event)
        self.assertEqual(list(log), list(range(1, len(log) + 1)))
        for name in ("confirmed", "settled"):
            self.assertEqual(sorted(e["txid"] for e in log.values() if e["event"] == name),
                             txids(*txs), name)


@for_each_source
class Crashes(StoreCase):
    def test_kills_during_a_scan_lose_and_double_nothing(self):
        chain = self.chain()
        txs = trade(chain, 60, gap=1)
        chain.skip(5)
        peer = self.peer(chain, down=delay(0.003, "merkleblock", "block"))
        runs = []
        for messages in (1, 6, 9, 30, 60, 110, 140, 170, 200, 230):
            target = len(peer.told) + messages
            runs.append(daemon := self.start(peer, SHOP.address))
            daemon.wait_until(lambda: len(peer.told) >= target or daemon.find("synced"), "answers")
            daemon.kill()
        runs.append(self.once(peer, SHOP.address))
        self.assert_one_log(runs, txs)

    def test_an_event_that_was_heard_survives_a_kill(self):
        chain = self.chain()
        peer = self.peer(chain)
        runs, txs = [], []
        for _ in range(4):
            runs.append(daemon := self.start(peer, "--confirmations", 1, SHOP.address))
            txs += trade(chain, 1)
            daemon.wait("confirmed", txs[-2])
            daemon.kill()
        runs.append(self.once(peer, "--confirmations", 1, SHOP.address))
        self.assert_one_log(runs, txs)


class Databases(StoreCase):
    def database(self, network="regtest"):
        files = (path for path in (self.datadir / network).iterdir() if path.is_file())
        (path,) = (path for path in files if path.read_bytes().startswith(b"SQLite format 3"))
        return path

    def assert_refused_untouched(self, path, cause, *args):
        before = path.read_bytes()
        peer = self.peer(self.chain())
        daemon = self.start([], "--connect", peer.endpoint, "--once", "text:x", *args)
        self.assertIn(daemon.finish(), (1, 2))
        self.assertRegex(daemon.stderr, cause)
        self.assertEqual((daemon.events, peer.connections), ([], 0))
        self.assertTrue(path.read_bytes() == before, "the database was changed")

    def test_a_full_disk_ends_the_run_and_loses_nothing(self):
        chain = self.chain()
        txs = trade(chain, 150, gap=0)
        chain.skip(5)
        command = self.command(self.peer(chain), "--once", SHOP.address)
        runs = []
        for step in itertools.count():
            sectors = int(8 * 1.5**step)
            limited = f'trap "" XFSZ; ulimit -f {sectors}; exec "$@"'
            runs.append(daemon := self.spawn(["sh", "-c", limited, "sh", *command]))
            if daemon.finish() == 0:
                break
            self.assertEqual(daemon.finish(), 1, daemon.summary())
            self.assertRegex(daemon.stderr, "(?i)disk|database")
            self.assertLess(step, 25, "no amount of room is enough")
        self.assertGreater(len(runs), 3)
        self.assert_one_log(runs, txs)

    def test_a_database_from_a_newer_version(self):
        self.once(self.peer(self.chain()), SHOP.address)
        with closing(sqlite3.connect(self.database())) as database:
            database.execute("PRAGMA user_version = 9999")
        self.assert_refused_untouched(self.database(), "newer")

    def test_a_database_of_another_network(self):
        self.once(self.peer(self.chain()), SHOP.address)
        shutil.copytree(self.datadir / "regtest", self.datadir / "signet")
        self.network = "signet"
        self.assert_refused_untouched(self.database("signet"), "regtest")

    def test_a_database_of_another_genesis_block(self):
        self.once(self.peer(self.chain()), SHOP.address)
        self.assert_refused_untouched(self.database(), "chain", "--checkpoint", "0:" + "11" * 32)

    def test_a_file_that_is_no_database(self):
        self.once(self.peer(self.chain()), SHOP.address)
        path = self.database()
        path.write_bytes(b"not a database\n" * 1000)
        self.assert_refused_untouched(path, "database")

    def test_a_restart_asks_only_for_new_blocks(self):
        chain = self.chain()
        trade(chain, 3)
        self.once(self.peer(chain), SHOP.address)
        new = chain.mine()
        peer = self.peer(chain)
        self.assertEqual(self.once(peer, SHOP.address).txids(), [])
        self.assertEqual(peer.requested(wire.INV_FILTERED_BLOCK), [new.hash])
