"""spv-cli, with and without a daemon."""
import csv
import io
import json
import re
import signal
import subprocess
import unicodedata

from harness import BUILD, MARK, PATIENCE, ROOT, SHOP, Case
from receivers import NASTY_LABEL, UNPRINTABLE, on_terminal
from testpeer import STRANGER, Bloom

# The master key of BIP32's first test vector, in its test form.
TPUB = ("tpubD6NzVbkrYhZ4XgiXtGrdW5XDAPFCL9h7we1vwNCpn8tGbBcgfVYjXyhWo4E1xkh56hjod1RhGjxbaTLV3X4"
        "FyWuejifB9jusQ46QzG87VKp")
WALLET = f"wpkh({TPUB}/<0;1>/*)"


def width(text):
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) == "W")
               for c in text)


class Client(Case):
    def words(self, *args):
        return [BUILD / "spv-cli", "--network", self.network, "--datadir", self.datadir, *args]

    def screen(self, *args):
        return on_terminal(lambda tty: subprocess.run(
            self.words(*args), stdout=tty, env={**self.env, "LC_ALL": "C"},
            check=True, timeout=PATIENCE))

    def assert_fails(self, status, cause, *args):
        done = self.run_cli(*args)
        self.assertEqual((done.returncode, done.stdout), (status, ""), done.stderr)
        self.assertRegex(done.stderr, cause)
        return done.stderr


class Offline(Client):
    def test_mistakes_are_named_without_a_daemon(self):
        typo = self.file("typo.txt", [SHOP.address, "", SHOP.address[:-1]])
        for cause, *args in (
                ("give a command",), ("statsu is not a command", "statsu"),
                ("did you mean 'label'", "watch", SHOP.address, "--lable", "x"),
                ("'amount': see spv-cli invoice --help", "invoice", "--amount", 5),
                ("'conf': see spv-cli status --help", "--conf", "spvd.conf", "status"),
                ("'conf': did you mean 'count'", "derive", "--conf", 1),
                ("'bogus': see spv-cli --help", "--limit", 1, "--bogus"),
                (r"typo\.txt is a file, not an item: give it with --file$", "watch", typo),
                ("give it with --file$", "derive", typo),
                ("not a Bitcoin address$", "derive", "/"),
                ("; name a wallet with --wallet$", "balance", "cold"),
                ("; name a wallet with --wallet$", "unwatch", "wallet-3"),
                ("; name a wallet with --wallet$", "balance", typo),
                (r"private\)$", "watch", "cold"), (r"private\)$", "derive", "cold"),
                ("a txid is 64 hex digits$", "balance", "txid:ab"),
                ("status has no option --csv", "status", "--csv"),
                ("usage: spv-cli watch", "watch"),
                ("usage: spv-cli watch", "watch", SHOP.address, "--file", typo),
                ("given twice", "watch", "--file", typo, "--file", typo),
                ("--since", "watch", SHOP.address, "--since", "soon"),
                ("^spv-cli: --label is longer", "watch", SHOP.address, "--label", "x" * 4097),
                ("^spv-cli: --search is longer", "history", "--search", "x" * 4097),
                ("^spv-cli: --wallet is longer", "balance", "--wallet", "x" * 4097),
                ("^spv-cli: NEW is longer", "rename", "cold", "x" * 4097),
                ("from 1 up", "skip", 0),
                ("--until", "watch", SHOP.address, "--until", "2031-02-30"),
                ("4096", "watch", SHOP.address, "--label", "x" * 4097),
                ("UTF-8", "watch", SHOP.address, "--label", "caf\udce9"),
                (r"typo\.txt\D+3\b", "watch", "--file", typo),
                ("No such file", "watch", "--file", "absent"),
                ("needs --since", "rescan"), ("--after", "events", "--after", "-1"),
                ("64 hex", "proof", "ab"), ("whole number", "skip", "x"),
                ("--count", "derive", WALLET, "--count", 0), ("no script", "derive", "text:a"),
                ("--bytes", "filter", "text:a", "--bytes", 36001),
                ("cannot match", "filter", "prefix:00"),
                ("--fp-rate", "filter", "text:a", "--fp-rate", "nan"),
                ("--sats must be a whole", "invoice", "--sats", "1.5"),
                ("--expires-in", "invoice", "--sats", 1, "--expires-in", 0),
                ("32 hex", "cancel", "abc"), ("--state must be", "invoices", "--state", "paid"),
                ("--from", "history", "--from", "2031-02-30"), ("--by", "history", "--by", "out"),
                ("--scope", "grant", "a", "--scope", "all"), ("letters", "revoke", "a b"),
                ("usage: spv-cli backup FILE", "backup"), ("plain file", "backup", self.dir),
                ("--network", "--network", "mars", "status")):
            with self.subTest(args=args):
                self.assert_fails(2, cause, *args)

    def test_secrets_are_never_repeated(self):
        key = "cMahea7zqjxrtgAbB7LSGbcQUr1uX1ojuat9jZodMN87JcbXMTcA"  # the number 1
        words = ["abandon"] * 11 + ["about"]
        for args in ([key], ["watch", key], ["watch", "--file", key], ["proof", key],
                     [f"--{key}"], ["watch", SHOP.address, "--label", key],
                     ["watch", SHOP.address, "--since", key],
                     ["address", "--wallet", key], ["history", "--search", key],
                     ["derive", *words], ["unwatch", *words]):
            with self.subTest(args=args):
                message = self.assert_fails(2, "spv-cli: ", *args)
                self.assertNotRegex(message, f"{key[5:20]}|abandon")

    def test_with_no_daemon_it_says_how_to_start_one(self):
        for args in (["status"], ["watch", SHOP.address], ["events", "--follow"]):
            self.assert_fails(1, "not running.*start it with `spvd --network regtest", *args)

    def test_the_folder_that_the_log_names_is_told_from_the_data_folder(self):
        self.live(self.peer(self.chain()), SHOP.address)
        self.assert_fails(1, "the folder above it", "--datadir", self.datadir / "regtest", "status")

    def test_the_man_page_has_every_command_and_option(self):
        page = (ROOT / "doc/spv-cli.1.scd").read_text()
        commands = re.findall(r"^  ([a-z][a-z-]+)", self.run_cli("--help").stdout, re.M)
        self.assertIn("test-delivery", commands)
        for command in commands:
            usage = self.run_cli("help", command).stdout.splitlines()[0]
            line = re.search(rf"^\*{command}\*.*", page, re.M)[0]
            self.assertEqual(re.findall(r"--[a-z-]+", line), re.findall(r"--[a-z-]+", usage))

    def test_completions_follow_the_help(self):
        script = """_init_completion() { cword=$((${#line[@]} - 1))
                        words=("${line[@]}"); cur=${line[-1]}; prev=${line[-2]}; }
                    source "$0"; line=("$@"); _spvd "$1"; echo "${COMPREPLY[@]}" """
        for wanted, program, *words in (
                ("invoice invoices", "spv-cli", "--network", "main", "inv"),
                ("--sats", "spv-cli", "invoice", "--sa"), ("", "spv-cli", "status", "--sa"),
                ("invoice read admin", "spv-cli", "grant", "a", "--scope", ""),
                ("--checkout --checkpoint", "spvd", "--check"), ("now", "spvd", "--since", "n")):
            offered = subprocess.check_output(
                ["bash", "-c", script, ROOT / "contrib/completion.bash", BUILD / program, *words],
                text=True).split()
            self.assertEqual(set(offered) - {"--check-config"}, set(wanted.split()))

    def test_derive_gives_each_script_once(self):
        rows = self.cli("derive", WALLET)
        self.assertEqual([row["index"] for row in rows], 2 * list(range(20)))
        items = self.file(
            "items", [f"{WALLET} # wallet", f"{rows[1]['address']} # own", "script:51"])
        found = self.cli("derive", "--file", items, "--count", 2)
        self.assertEqual([(row["script"], row["label"]) for row in found[:-1]], [
            (rows[n]["script"], "own" if n == 1 else "wallet") for n in (0, 1, 20, 21)])
        self.assertEqual(found[-1], {"script": "51"})

    def test_tables_line_up_and_are_harmless(self):
        items = self.file("items", [f"{SHOP.address} # {NASTY_LABEL}", f"{MARK.address} # e\u0301"])
        heading, *rows = self.screen("derive", "--file", items).splitlines()
        self.assertEqual([width(row[:row.index("  0020") + 2]) for row in rows],
                         2 * [heading.index("SCRIPT")])
        as_json = self.screen("derive", "--file", items, "--format", "json")
        self.assertEqual(json.loads(as_json)[0]["label"], NASTY_LABEL)
        self.assertFalse(set(UNPRINTABLE) & set(rows[0] + as_json))

    def test_filter_agrees_with_the_test_peers(self):
        txid = bytes(range(32))
        shown = self.cli("filter", SHOP.address, f"txid:{txid[::-1].hex()}", "text:a",
                         f"outpoint:{txid[::-1].hex()}:1", "--tweak", 2 ** 32 - 1,
                         "--test", SHOP.address)
        elements = [SHOP.script[2:], txid, b"a", txid + b"\1\0\0\0"]
        self.assertEqual([row["element"] for row in shown["items"]], [e.hex() for e in elements])
        self.assert_fields(shown, bytes=10, hashes=13, match=True)
        loaded = Bloom.parse(bytes.fromhex(shown["filterload"]))
        self.assertEqual([e in loaded for e in elements + [b"b"]], [True] * 4 + [False])
        self.assertEqual(int.from_bytes(bytes.fromhex(shown["bits"]), "little"),
                         sum(1 << bit for bit in set(sum(shown["positions"], []))))

    def test_filter_draws_its_bits(self):
        screen = self.screen("filter", "text:Hello World", "text:Goodbye!", "--bytes", "10",
                             "--hashes", "5", "--tweak", "99", "--test", "text:absent")
        self.assertIn(" 0  ·····o█· ····o··· ·····██· ·█·X···· ···█···o", screen)
        self.assertRegex(screen, r"Match +no")


class Online(Client):
    def setUp(self):
        super().setUp()
        self.blocks = self.chain()
        self.server = self.peer(self.blocks)

    def test_every_question_in_both_forms(self):
        self.blocks.mine(paid := self.blocks.pay(SHOP.script),
                         kept := self.blocks.pay(SHOP.script, 7))
        self.blocks.mine(spent := SHOP.sweep(paid, STRANGER.script))
        daemon = self.live(self.server)
        self.assertEqual(self.cli("watch", SHOP.address, "--label", NASTY_LABEL), {"watched": 1})
        daemon.wait("confirmed", spent)
        self.wait_status(daemon, synced=True, scanned=self.blocks.height, watches=1)

        self.assert_fields(self.cli("balance", SHOP.address), confirmed=7, complete=True)
        self.assertEqual([coin["outpoint"] for coin in self.cli("coins")], [f"{kept.txid}:0"])
        self.assertEqual({row["txid"]: row["sats"] for row in self.cli("history")},
                         {paid.txid: 90_000, kept.txid: 7, spent.txid: -90_000})
        proof = self.cli("proof", paid.txid)["proof"]
        self.assertIn(paid.txid, self.cli("verify", proof)["txids"])
        for *args, wanted in (
                ("status", f"Scanned to +{self.blocks.height}\n"),
                ("list", f"café 店.*{SHOP.address}"),
                ("history", f"-0.00090000  {spent.txid}"), ("balance", "Confirmed +0.00000007 BTC"),
                ("coins", f"{kept.txid}:0"), ("peers", f"{self.server.endpoint} +v[12]"),
                ("events", "#1 "),
                ("proof", paid.txid, proof), ("verify", proof, "Confirmations +2"),
                ("rescan", "--since", "0", "Scanning"), ("unwatch", SHOP.address, "1 item"),
                ("list", "none")):
            with self.subTest(args=args):
                screen = self.screen(*args)
                self.assertRegex(screen, wanted)
                self.assertFalse(set(UNPRINTABLE) & set(screen))
        for args in (["verify", proof[:-1]], ["verify", proof[:-2]], ["proof", "00" * 32],
                     ["balance", MARK.address]):
            self.assert_fails(1, "spv-cli: ", *args)

    def test_csv_holds_no_formula(self):
        self.blocks.mine(paid := self.blocks.pay(SHOP.script))
        self.blocks.mine(spent := SHOP.sweep(paid, STRANGER.script))
        daemon = self.live(self.server)
        self.cli("watch", SHOP.address, "--label", '=1+1, "a"; @b\r\n-c')
        daemon.wait("confirmed", spent)
        rows = {row["txid"]: row for row in
                csv.DictReader(io.StringIO(self.run_cli("history", "--csv").stdout))}
        self.assertEqual(len(rows), 2)
        self.assert_fields(rows[spent.txid], sats="-90000", btc="-0.00090000", state="confirmed",
                           labels="'=1+1, \"a\"; '@b\\x0d\\x0a-c")

    def test_list_shows_each_branch_below_its_descriptor(self):
        used = self.cli("derive", WALLET, "--count", 3)[2]
        self.blocks.mine(self.blocks.pay(bytes.fromhex(used["script"])))
        self.live(self.server, WALLET, "--gap-limit", 10)
        self.assertEqual([line.strip() for line in self.screen("list").splitlines()[2:]],
                         ["wpkh/0: 0-12, last used 2", "wpkh/1: 0-9"])

    def test_until_lasts_through_the_users_day(self):
        self.live(self.server)
        done = self.run_cli("watch", SHOP.address, "--until", "2099-12-31",
                            env={**self.env, "TZ": "PST8"})
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertEqual(self.cli("list")[0]["until"], "2100-01-01T08:00:00Z")

    def test_an_end_that_has_passed_still_gives_the_history(self):
        self.blocks.mine(paid := self.blocks.pay(SHOP.script))
        daemon = self.live(self.server)
        done = self.run_cli("watch", SHOP.address, "--until=2020-01-01")
        self.assertIn("has passed", done.stderr)
        daemon.wait("confirmed", paid)
        daemon.wait_until(lambda: not self.cli("list"), "the items to end")

    def test_records_that_are_passed_over_are_told_of_once(self):
        labels = self.file("labels.jsonl", [
            json.dumps({"type": "addr", "ref": SHOP.address}),
            json.dumps({"type": "input", "ref": "ab" * 32 + ":0"})])
        daemon = self.live(self.server, "--watch-file", labels)
        daemon.wait_until(lambda: "passed over 1 BIP329" in daemon.stderr, "the note")
        for command in ("watch", "derive"):
            done = self.run_cli(command, "--file", labels)
            self.assertEqual(done.stderr.count("passed over 1 BIP329"), 1)

    def test_the_system_service_is_tried_unless_a_folder_is_named(self):
        if subprocess.run(["sh", "-c", "unshare -rm mount -t tmpfs none /var/lib"],
                          capture_output=True).returncode:
            self.skipTest("no private mount namespace to be had")
        self.datadir = self.dir / "lib/spvd"
        self.live(self.server)

        def status(*args):
            return subprocess.run(
                ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" /var/lib && exec "$@"',
                 self.dir / "lib", BUILD / "spv-cli", "--network=regtest", "status", *args],
                env=self.env, capture_output=True, timeout=PATIENCE)
        self.assertEqual(json.loads(status().stdout)["height"], self.blocks.height)
        self.assertIn(b"not running", status("--datadir", self.dir / "other").stderr)

    def test_a_large_file_comes_through_stdin(self):
        daemon = self.live(self.server)
        lines = "".join(f"script:0014{n:040x} # {n:0200}\n" for n in range(40_000))
        self.assertGreater(len(lines), 8 << 20)
        done = self.run_cli("watch", "--file", "-", "--since", "unused", input=lines)
        self.assertEqual(json.loads(done.stdout), {"watched": 40_000})
        daemon.kill()
        self.live(self.server)
        self.assertEqual(len(self.cli("list")), 40_000)

    def test_follow_goes_on_until_the_daemon_stops(self):
        daemon = self.live(self.server, MARK.address)
        follower = self.spawn(self.words("events", "--after", 1, "--follow"))
        follower.wait("confirmed", self.mark(self.blocks, daemon))
        self.assertEqual(self.cli("stop"), {"stopping": True})
        self.assertEqual(daemon.process.poll(), 0)
        self.assertEqual((daemon.finish(), follower.finish()), (0, 1))
        self.assertEqual(follower.events, daemon.events[1:])

    def test_a_long_path_and_a_stale_socket(self):
        self.datadir = self.dir / ("long" * 50)
        self.live(self.server).kill()
        self.assertTrue((self.datadir / "regtest/spvd.sock").is_socket())
        self.assert_fails(1, "not running", "status")
        self.live(self.server)
        self.assertEqual(self.cli("status")["height"], self.blocks.height)

    def test_the_default_folder_is_found_and_another_network_is_pointed_out(self):
        self.datadir = self.dir / "xdg/spvd"
        self.live(self.server)
        found = subprocess.check_output(
            [BUILD / "spv-cli", "status", "--network=regtest"], env=self.env)
        self.assertEqual(json.loads(found)["height"], self.blocks.height)
        self.assert_fails(1, "add --network regtest", "--network", "signet", "status")

    def test_a_frozen_daemon_times_out(self):
        daemon = self.live(self.server)
        daemon.process.send_signal(signal.SIGSTOP)
        self.addCleanup(daemon.process.send_signal, signal.SIGCONT)
        self.assert_fails(1, "did not answer within 1 s", "--timeout", 1, "status")
