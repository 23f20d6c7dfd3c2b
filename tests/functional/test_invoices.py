"""Addresses, invoices and books through the programs. tests/unit/engine has the rules."""
import contextlib
import csv
import http.client
import json
import re
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

from harness import BUILD, MARK, ROOT, Case, for_each_source, wait_for
from receivers import Api
from testpeer import STRANGER, Purse

KEY = ("tpubD6NzVbkrYhZ4YCgqmHGZaakireXqEtnKW4B9gRHcfzNNc1aLZjWim9VtoppyA94ZY6MjNRY7kACSj3ZP97eQuj"
       "JawH4SRR56UiL7saYmd1G")
WALLET = f"wpkh({KEY}/<0;1>/*)"


def receive_scripts(case, count=20):
    derived = case.cli("derive", f"wpkh({KEY}/0/*)", "--count", count)
    return [bytes.fromhex(row["script"]) for row in derived]


class Shop(Case):
    def setUp(self):
        super().setUp()
        self.blocks = self.chain()
        self.server = self.peer(self.blocks)
        self.scripts = receive_scripts(self, 400)

    def open_shop(self, *args):
        self.daemon = self.live(self.server, "--confirmations", 2, "--gap-limit", 5, *args, WALLET,
                                MARK.address)

    def call(self, method, **params):
        return Api(self.datadir / "regtest/spvd.sock").call(method, params)["result"]

    def pay(self, given, sats=None):
        return self.blocks.pay(self.scripts[given["index"]], sats or given["sats"])


@for_each_source
class Watching(Shop):
    def test_the_last_of_many_addresses_is_watched_at_once(self):
        self.open_shop()
        given = [self.call("address") for _ in range(320)]
        bill = self.call("invoice", sats=5000, order="last")
        self.blocks.send(paid := self.pay(bill))
        self.assert_fields(self.daemon.wait("seen", paid)["matches"][0], order="last", index=320)
        self.blocks.mine(paid, earlier := self.pay(given[170], 1000))
        self.blocks.mine()
        self.daemon.wait("settled", earlier)
        self.daemon.wait("invoice", state="settled")
        self.assertIn("past_gap_limit", self.daemon.warnings())


class Invoices(Shop):
    def test_no_address_is_given_twice_by_a_daemon_that_is_killed(self):
        given = []

        def ask(_):
            with contextlib.suppress(OSError, http.client.HTTPException):
                while True:
                    given.append(self.call("address")["address"])

        for _ in range(3):
            self.open_shop()
            before = len(given)
            with ThreadPoolExecutor(4) as pool:
                callers = pool.map(ask, range(4))
                try:
                    wait_for(lambda: len(given) > before + 20, "some addresses")
                finally:
                    self.daemon.kill()
                list(callers)
        self.assertEqual(len(given), len(set(given)))

    def test_no_address_is_given_before_the_history_is_known(self):
        self.blocks.mine(self.blocks.pay(self.scripts[3]))
        self.server.stop()
        daemon = self.start(self.server, WALLET)
        self.wait_status(daemon, watches=1)
        refused = self.run_cli("address")
        self.assertEqual(refused.returncode, 1)
        self.assertIn("still being scanned", refused.stderr)
        self.peer(self.blocks, port=self.server.port)
        daemon.wait("synced")
        self.assertEqual(self.cli("address")["index"], 4)

    def test_one_paid_while_the_daemon_was_down_waits_for_the_blocks(self):
        self.blocks = self.chain(clock=int(time.time()) - 600)
        self.server = self.peer(self.blocks)
        self.open_shop()
        self.server.stop()
        self.wait_status(self.daemon, peers=0)
        paid, unpaid = (self.call("invoice", sats=5000, expires_in=1) for _ in range(2))
        due = time.time() + 1
        self.daemon.kill()
        self.blocks.mine(self.pay(paid))
        self.blocks.mine()
        daemon = self.start(self.server, "--confirmations", 2, WALLET)
        self.wait_status(daemon, watches=1)
        wait_for(lambda: time.time() > due, "the invoices' time")
        self.assertEqual([bill["state"] for bill in self.cli("invoices")], ["open", "open"])
        self.peer(self.blocks, port=self.server.port)
        daemon.wait("invoice", invoice=unpaid["invoice"], state="expired")
        daemon.wait("invoice", invoice=paid["invoice"], state="settled")
        self.assertFalse(daemon.find("invoice", invoice=paid["invoice"], state="expired"))

    def test_one_expires_by_itself_and_is_paid_late(self):
        self.open_shop()
        bill = self.cli("invoice", "--sats", 5000, "--expires-in", 1)
        self.daemon.wait("invoice", state="expired", flags=[])
        self.blocks.send(self.pay(bill))
        self.daemon.wait("invoice", state="expired", flags=["late"], paid=5000)

    def test_a_restore_skips_what_was_handed_out_since_the_backup(self):
        self.open_shop()
        bill = self.call("invoice", sats=5000)
        self.cli("backup", self.dir / "copy")
        forgotten = [self.call("address") for _ in range(30)][-1]
        self.daemon.stop()
        self.blocks.mine(self.pay(bill), stray := self.pay(forgotten, 700))
        self.new_datadir()
        self.open_shop("--restore", self.dir / "copy")
        self.daemon.wait("invoice", state="processing")
        self.daemon.wait("confirmed", stray)
        self.assertIn("restored", self.daemon.warnings())
        self.assertEqual(self.call("address")["index"], 131)


class Books(Shop):
    def test_the_sheets_sum_to_the_balance_and_labels_name_the_orders(self):
        tips = Purse("tips")
        self.open_shop(tips.address)
        given = self.cli("address", "--order", 1042, "--label", "Two mugs")
        self.blocks.send(bumped := self.pay(given, 5000))
        self.daemon.wait("seen", bumped)
        self.blocks.mine(self.blocks.double_spend(bumped, self.scripts[0]),
                         tip := self.blocks.pay(tips.script, 90_000))
        self.blocks.send(sweep := tips.sweep(tip, STRANGER.script, fee=300))
        self.daemon.wait("seen", sweep)
        balance = self.cli("balance")
        self.assert_fields(balance, pending=-90_000, complete=True, reason=None)
        for by in ([], ["--by", "outpoint"]):
            rows = list(csv.DictReader(self.run_cli("history", "--csv", *by).stdout.splitlines()))
            self.assertEqual(sum(int(row["sats"]) for row in rows), balance["confirmed"] - 90_000)
            self.assertEqual([row["fee"] for row in rows], ["", "", "", "300"])
        records = [json.loads(line) for line in self.run_cli("labels").stdout.splitlines()]
        self.assertEqual(records[0], {"type": "addr", "ref": given["address"],
                                      "label": "Order 1042: Two mugs"})

    def test_a_balance_says_why_it_is_incomplete(self):
        self.open_shop()
        given = self.call("address")
        self.blocks.mine(self.pay(given, 5000))
        self.mark(self.blocks, self.daemon)
        self.assert_fields(self.cli("balance", given["address"]), confirmed=5000, complete=True)
        self.cli("unwatch", WALLET)
        for item in ([], [WALLET], [given["address"]]):
            self.assertIn("no longer watched", self.cli("balance", *item)["reason"])


class Demonstration(Case):
    def test_it_can_stay_open_with_both_pages(self):
        demo = self.spawn([sys.executable, ROOT / "contrib/demo.py", BUILD, "--stay"])
        demo.wait_until(lambda: "token" in "".join(demo.lines), "the links")
        checkout, dashboard = re.findall(r"http://\S+", "".join(demo.lines[-3:]))
        browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with browser.open(checkout) as page:
            self.assertIn(b"Green tea", page.read())
        with browser.open(dashboard) as page:
            self.assertEqual(page.headers.get_content_type(), "text/html")
