"""Invoices through the client, and the listener that shows them to the public."""
import csv
import io
import json
import subprocess

from harness import BUILD, MARK, PATIENCE
from harness.histories import TPUB, WALLET, wallet_scripts
from receivers import on_terminal
from served import MAX_CLIENTS, STATUS_CALL, Served


class Shop(Served):
    def setUp(self):
        super().setUp()
        self.cli("watch", WALLET, "--since", "unused", "--label", "private label")
        self.wait_status(self.daemon, synced=True)
        self.bill = self.cli("invoice", "--sats", 5000, "--order", 1042, "--label", "=mugs")

    def screen(self, *args):
        words = [BUILD / "spv-cli", "--network", self.network, "--datadir", self.datadir, *args]
        return on_terminal(lambda tty: subprocess.run(
            words, stdout=tty, env=self.env, check=True, timeout=PATIENCE))


class Listener(Shop):
    def test_it_serves_an_invoice_and_nothing_else(self):
        path = self.bill["path"]
        for api in (self.public, self.stranger):
            page = api.ask(path).read().decode()
            self.assertIn(self.bill["address"], page)
            self.assertNotIn("private label", page)
            self.assertEqual(json.load(api.ask(f"{path}.json"))["state"], "open")
            self.assertEqual(api.status("/pay/checkout.css"), 200)
        self.public.headers = self.remote.headers
        for request in (["/"], ["/rpc", STATUS_CALL], ["/events"], ["/metrics"], ["/healthz"],
                        ["/backup"], ["/login"], ["/session"], ["/pay/"], ["/pay/index.html"],
                        ["/pay/../index.html"], [f"{path}/"], [f"{path}.xml"], [f"{path}0"],
                        [path, ""], ["/pay/" + "0" * 32], ["/pay/" + "0" * 32 + ".json"]):
            with self.subTest(request=request):
                self.assertEqual(self.public.status(*request), 404)

    def test_no_code_is_shown_for_an_address_that_is_not_watched(self):
        self.cli("unwatch", WALLET)
        self.assertNotIn(self.bill["address"], self.public.ask(self.bill["path"]).read().decode())
        self.assertEqual(json.load(self.public.ask(self.bill["path"] + ".json"))["stage"], "paused")

    def test_a_head_of_many_lines_is_refused(self):
        self.public.headers = {f"x{number}": "" for number in range(200)}
        self.assertEqual(self.public.status(self.bill["path"]), 431)

    def test_slow_visitors_keep_nobody_out(self):
        crowd = [self.public.connect() for _ in range(MAX_CLIENTS)]
        for link in crowd:
            self.addCleanup(link.close)
        crowd[-1].sendall(b"GET /pay/")
        self.assertEqual(self.public.status(self.bill["path"]), 200)
        self.assertEqual(crowd[0].recv(1), b"")
        self.assertEqual(self.remote.status("/rpc", STATUS_CALL), 200)
        self.mark(self.blocks, self.daemon)

    def test_a_flood_of_requests_is_answered_in_full(self):
        request = f"GET {self.bill['path']}.json HTTP/1.1\r\n\r\n".encode()
        self.assertEqual(self.public.raw(request * 300).count(b"HTTP/1.1 200"), 300)


class Commands(Shop):
    def test_a_terminal_gets_a_code_only_while_it_can_be_paid(self):
        again = ("invoice", "--sats", "5000", "--order", "1042")
        self.assertRegex(self.screen(*again), f"(?s){self.bill['address']}.*▀")
        self.assertRegex(self.screen("cancel", self.bill["invoice"]), "State +cancelled")
        self.assertNotIn("▀", self.screen(*again))
        self.assertRegex(self.screen("invoices"), "cancelled +0.00005000 .* 1042 +=mugs")

    def test_a_shops_token_learns_no_key(self):
        till = self.granted("invoice")
        self.assertEqual(till.call("invoice", [5000, None, 1042])["result"], self.bill)
        self.cli("watch", TPUB, "--since", "unused", "--label", "bare")
        self.assertIn(TPUB, self.local.call("address", ["bare"])["error"]["message"])
        self.assertNotIn(TPUB[4:20], till.call("address", ["bare"])["error"]["message"])

    def test_the_books_reach_a_spreadsheet_and_a_wallet(self):
        script = wallet_scripts(self, 1)[0]
        self.blocks.send(bumped := self.blocks.pay(script, 5000))
        self.daemon.wait("seen", bumped)
        self.blocks.mine(paid := self.blocks.double_spend(bumped, script))
        self.daemon.wait("replaced", bumped)
        self.daemon.wait("confirmed", paid)
        balance = self.cli("balance")["confirmed"]
        for by, order in (("transaction", "orders"), ("outpoint", "order")):
            text = self.run_cli("history", "--csv", "--by", by).stdout
            rows = list(csv.DictReader(io.StringIO(text)))
            self.assertEqual({(row["txid"], int(row["sats"]), row[order]) for row in rows},
                             {(paid.txid, balance, "1042"), (bumped.txid, 0, "1042")})
            self.assertIn("\"'=mugs\"", text)
            self.assertEqual(self.remote.ask(f"/history.csv?by={by}").read().decode(), text)
        found = self.cli("history", "--search", paid.txid)
        self.assertEqual([row["txid"] for row in found], [paid.txid])
        self.assertEqual(self.run_cli("history", "--csv", "text:never").returncode, 1)
        self.assertEqual([self.remote.status(f"/history.csv?{query}") for query in (
            "limit=0", "lable=a", f"item={MARK.address}&limit=1")], [400, 400, 200])
        records = [json.loads(line) for line in self.screen("labels").splitlines()]
        self.assertIn(("addr", self.bill["address"]), [(r["type"], r["ref"]) for r in records])
