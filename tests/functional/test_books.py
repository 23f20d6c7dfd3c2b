"""Each wallet's books, as an accountant reads them."""
import csv
import json
from datetime import datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from harness import SHOP, Case, free_port
from receivers import Api
from testpeer import STRANGER, Purse

SAFE = Purse("safe")


def sats(coins):
    return int(Decimal(str(coins)) * 10**8)


class Books(Case):
    def sheet(self, *args):
        done = self.run_cli("history", "--csv", *args)
        self.assertEqual(done.returncode, 0, done.stderr)
        return list(csv.DictReader(done.stdout.splitlines()))

    def wait_until_complete(self, daemon):
        daemon.wait_until(lambda: self.cli("balance")["complete"], "a complete balance")


class BesideCore(Books):
    OWN = ("cold", "hot")

    def ask(self, wallet, method, *params):
        # One of Core's wallets hears of another's transaction on a thread that may lag.
        self.core.rpc("syncwithvalidationinterfacequeue")
        return self.core.rpc(method, *params, wallet=wallet)

    def address(self, wallet, kind="bech32"):
        return self.ask(wallet, "getnewaddress", "", kind)

    def mine(self, count=1):
        self.core.rpc("generatetoaddress", count, self.address("stranger"))

    def send(self, wallet, outputs, fee_rate=5, **options):
        return self.ask(wallet, "send", outputs, None, "unset", fee_rate, options)["txid"]

    def fee(self, txid):
        return sats(self.core.rpc("getmempoolentry", txid)["fees"]["base"])

    def send_together(self, wallets, outputs):
        """Each puts in a coin, and gets all of it back but for the given amount."""
        coins = {name: max(self.ask(name, "listunspent"), key=lambda coin: coin["amount"])
                 for name in wallets}
        back = {self.ask(name, "getrawchangeaddress"):
                f"{(sats(coin['amount']) - wallets[name]) / 1e8:.8f}"
                for name, coin in coins.items()}
        inputs = [{"txid": coin["txid"], "vout": coin["vout"]} for coin in coins.values()]
        psbt = self.core.rpc("createpsbt", inputs, {**back, **outputs})
        for name in wallets:
            psbt = self.ask(name, "walletprocesspsbt", psbt)["psbt"]
        return self.core.rpc("sendrawtransaction", self.core.rpc("finalizepsbt", psbt)["hex"])

    def assert_agreement(self, daemon, waiting=()):
        for txid in waiting:
            daemon.wait_until(lambda: self.run_cli("transaction", txid).returncode == 0, txid)
        self.wait_status(daemon, scanned=self.core.rpc("getblockcount"))
        for name in self.OWN:
            held, rows = self.cli("balance", "--wallet", name), self.sheet("--wallet", name)
            mine = self.ask(name, "getbalances")["mine"]
            total = sats(mine["trusted"]) + sats(mine["untrusted_pending"])
            self.assertEqual(held["confirmed"] + held["pending"], total)
            self.assertEqual(sum(int(row["sats"]) for row in rows), total)
            self.assertEqual(int(rows[-1]["balance"]), total)

    def test_two_wallets_agree_with_core_and_their_fees_sum_to_what_was_paid(self):
        self.core = self.node(options=["-disablewallet=0", "-keypool=20"])
        if self.core.is_litecoin:
            self.skipTest("litecoind cannot export a wallet's descriptors")
        for name in (*self.OWN, "stranger"):
            self.core.rpc("createwallet", name)
        self.mine(103)
        self.send("stranger", {self.address("cold", kind): 1
                               for kind in ("legacy", "p2sh-segwit", "bech32", "bech32m")})
        self.mine()
        daemon = self.live(self.core, "--source", "blocks")
        for name in self.OWN:
            export = self.file(f"{name}.json", [json.dumps(self.ask(name, "listdescriptors"))])
            self.cli("watch", "--file", export, "--since", 0)
        self.wait_until_complete(daemon)

        paid = {}
        moved = self.send("cold", {self.address("hot"): 1.5})
        paid[moved] = self.fee(moved)
        self.mine()
        payees = {self.address("stranger"): amount for amount in (0.01, 0.02, 0.03)}
        batch = self.send("hot", payees)
        slow = self.send("cold", {self.address("stranger"): 0.1}, 2)
        self.assert_agreement(daemon, [batch, slow])
        bumped = self.ask("cold", "bumpfee", slow, {"fee_rate": 20})["txid"]
        parent = self.send("stranger", {self.address("hot"): 0.2}, 2)
        receipt, = self.ask("hot", "gettransaction", parent)["details"]
        coin = {"txid": parent, "vout": receipt["vout"]}
        child = self.ask("hot", "sendall", [self.address("hot")], None, "unset", 50,
                         {"inputs": [coin]})["txid"]
        paid.update((txid, self.fee(txid)) for txid in (batch, bumped, child))
        self.assert_agreement(daemon, [bumped, child])
        self.mine()
        joint = self.send_together({"cold": 3_000_700, "hot": 1_000_301},
                                   {self.address("stranger"): 0.04})
        paid[joint] = self.fee(joint)
        self.mine()
        shared = self.send_together({"hot": 500_400, "stranger": 600},
                                    {self.address("stranger"): 0.005})
        self.mine()
        self.assert_agreement(daemon)

        fees = [row for name in self.OWN for row in self.sheet("--wallet", name) if row["fee"]]
        self.assertEqual({txid: sum(int(row["fee"]) for row in fees if row["txid"] == txid)
                          for txid in {row["txid"] for row in fees}}, paid)
        hot = {row["txid"]: row for row in self.cli("history", "--wallet", "hot")}
        self.assert_fields(hot[moved], sats=150_000_000, fee=None, transfer=True, payers=["cold"])
        self.assert_fields(hot[child], sats=-paid[child], payees=[], transfer=None)
        self.assert_fields(hot[shared], sats=-500_400, fee=None, shared=True)
        self.assertEqual({payee["address"]: payee["sats"] for payee in hot[batch]["payees"]},
                         {address: sats(amount) for address, amount in payees.items()})
        self.assertEqual(self.cli("transaction", moved)["wallets"], [
            {"wallet": "cold", "sats": -150_000_000 - paid[moved], "fee": paid[moved]},
            {"wallet": "hot", "sats": 150_000_000}])
        for name in self.OWN:
            self.assertEqual(
                {coin["outpoint"]: coin["path"] for coin in self.cli("coins", "--wallet", name)},
                {f"{coin['txid']}:{coin['vout']}":
                 self.ask(name, "getaddressinfo", coin["address"])["hdkeypath"]
                 for coin in self.ask(name, "listunspent")})


class TwoWallets(Books):
    """`cold` is paid, and then pays `hot`."""

    def open_books(self):
        self.blocks, self.port = self.chain(), free_port()
        self.blocks.mine(coin := self.blocks.pay(SAFE.script))
        self.moved = SAFE.sweep(coin, SHOP.script)
        self.blocks.mine(self.moved)
        daemon = self.live(self.peer(self.blocks), "--http", f"127.0.0.1:{self.port}")
        self.cli("watch", SAFE.address, "--wallet", "cold", "--since", 0)
        self.cli("watch", SHOP.address, "--wallet", "hot", "--label", "Till", "--since", 0)
        self.wait_until_complete(daemon)

    def exported(self, *args):
        return [json.loads(line) for line in self.run_cli("labels", *args).stdout.splitlines()]

    def test_notes_come_in_and_go_out_and_run_no_formula(self):
        self.open_books()
        records = [{"type": "tx", "ref": self.moved.txid, "label": "=1+1;@SUM(A1) Аренда"},
                   {"type": "output", "ref": f"{self.moved.txid}:0", "spendable": False},
                   {"type": "addr", "ref": SHOP.address, "label": "x;=2",
                    "origin": "wpkh()"}]
        path = self.dir / "labels.jsonl"
        path.write_text("".join(json.dumps(record) + "\r\n" for record in records),
                        encoding="utf-16")
        self.assertEqual(self.cli("labels", "--import", path)["imported"], 3)
        self.assertEqual(self.exported()[-3:], [records[2], *records[:2]])
        self.assertEqual(len(self.cli("list")), 2)
        row, = self.sheet("--wallet", "cold", "--search", "аРЕНДА ")
        self.assert_fields(row, note="'=1+1;'@SUM(A1) Аренда", transfer="from cold",
                           wallet="cold", balance="0")
        self.assertRegex(row["payees"], rf"^0\.\d{{8}} to wallet hot: x;'=2 \({SHOP.address}\)$")

        electrum = json.dumps({self.moved.txid: "June", STRANGER.address: "Landlord"}, indent=4)
        self.assertEqual(self.run_cli("labels", "--import", "-", input=electrum).returncode, 0)
        self.assertEqual(self.cli("history", "--wallet", "hot")[0]["note"], "June")
        before = self.exported()
        cut = self.file("cut.jsonl", [json.dumps(records[0]), "{"])
        refused = self.run_cli("labels", "--import", cut)
        self.assertEqual((refused.returncode, self.exported()), (2, before))
        self.assertIn("cut.jsonl: line", refused.stderr)

    def test_the_last_record_of_a_long_file_wins(self):
        self.open_books()
        records = [{"type": "tx", "ref": f"{n * 7919 % 700:064x}", "label": f"note {n}"}
                   for n in range(2100)]
        self.cli("labels", "--import", self.file("long.jsonl", map(json.dumps, records)))
        self.assertCountEqual(self.exported()[-700:], records[-700:])

    def test_a_short_file_is_exported_in_the_same_order_as_a_long_one(self):
        self.open_books()
        records = [{"type": "tx", "ref": f"{n * 7919 % 1100:064x}"} for n in range(1100)]
        for label, count in ("short", 10), ("long", 1100):
            notes = [{**record, "label": label, "origin": label} for record in records[:count]]
            self.cli("labels", "--import", self.file(label, map(json.dumps, notes)))
        exported = self.exported()
        short, long = ([note["ref"] for note in exported if note["label"] == label]
                       for label in ("short", "long"))
        self.assertEqual((len(short), len(long)), (10, 1100))
        self.assertEqual(short, [ref for ref in long if ref in short])

    def test_a_label_is_looked_for_among_many_items(self):
        self.open_books()
        items = [f"script:0014{n:040x} # guest {n}" for n in range(25_000)]
        self.cli("watch", "--since", "unused", "--file", self.file("guests", items))
        self.assertEqual(self.sheet("--label", "guest 24999"), [])
        for words in ["balance"], ["history", "--csv"]:
            refused = self.run_cli(*words, "--label", "guest 25000")
            self.assertEqual(refused.returncode, 2)
            self.assertIn("nothing has the label", refused.stderr)

    def test_a_name_that_nothing_has_is_refused(self):
        self.open_books()
        for command in ("balance", "coins", "history", "chart"):
            for option in ("--wallet", "--label"):
                self.assertEqual(self.run_cli(command, option, "tlil").returncode, 2)
        for args in (("history", "--csv", "--wallet", "tlil"), ("labels", "--wallet", "tlil"),
                     ("history", "--csv", "--label", "tlil"), ("balance", "--timezone", "Berlin")):
            done = self.run_cli(*args)
            self.assertEqual((done.returncode, done.stdout), (2, ""))

    def test_days_are_those_of_the_time_zone(self):
        self.open_books()
        row, = self.cli("history", "--wallet", "hot")
        moment = datetime.fromisoformat(row["time"].replace("Z", "+00:00"))
        for zone in ("Pacific/Kiritimati", "Pacific/Pago_Pago", "Asia/Kathmandu"):
            local = moment.astimezone(ZoneInfo(zone))
            terms = ("--wallet", "hot", "--timezone", zone)
            days = [local.date() + timedelta(days=n) for n in (-1, 0, 1)]
            sheets = [self.sheet(*terms, "--from", day, "--to", day) for day in days]
            self.assertEqual([[row["time"] for row in sheet] for sheet in sheets],
                             [[], [local.isoformat()], []])
            self.assertEqual([self.cli("balance", *terms, "--to", day)["confirmed"]
                              for day in days],
                             [0, row["sats"], row["sats"]])

    def test_a_token_for_one_wallet_reads_only_its_books(self):
        self.open_books()
        note = json.dumps({"type": "tx", "ref": self.moved.txid, "label": "Hidden"})
        self.cli("labels", "--import", self.file("hot.jsonl", [note]), "--wallet", "hot")
        granted = self.cli("grant", "audit", "--scope", "read", "--wallet", "cold")
        api = Api(self.port, granted["token"])
        answers = [api.call(method)["result"]
                   for method in ("history", "balance", "coins", "chart", "labels")]
        answers += [api.call("transaction", {"txid": self.moved.txid})["result"],
                    api.ask("/history.csv?by=outpoint").read().decode()]
        self.assertEqual(len(answers[0]), 2)
        self.assertNotRegex(json.dumps(answers), "hot|Till|Hidden")
        refusals = [api.call("balance", {"label": label})["error"]["message"].replace(label, "")
                    for label in ("Till", "Toll")]
        self.assertEqual(*refusals)
        self.assertEqual(api.status("/labels-file", note), 403)
