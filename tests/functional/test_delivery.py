"""stdout, the events file, hooks and webhooks, through failures and restarts."""
import base64
import json
import os
import resource
import shutil
import signal
import ssl
import subprocess

from harness import MARK, SHOP, free_port, wait_for
from receivers import (NASTY_LABEL, UNPRINTABLE, Delivering, Receiver, Socks, events_in,
                       on_terminal, signature, whsec)
from testpeer import op_return


class Stdout(Delivering):
    def test_a_clean_stop_repeats_nothing(self):
        first = self.live(self.server, MARK.address)
        self.mark(self.blocks, first)
        first.stop()
        second = self.once(self.server, MARK.address)
        self.assert_whole_log(first.events + second.events, second.events[-1])

    def test_a_hung_reader_delays_nothing_and_misses_nothing(self):
        items, (reading, writing) = self.bulky(), os.pipe()
        daemon = self.start(self.server, *items, stdout=writing)
        self.wait_delivery(daemon, "stdout", lambda row: row["backlog"] > 50)
        self.blocks.mine()
        self.wait_status(daemon, scanned=self.blocks.height)
        self.assertTrue(os.get_blocking(writing))
        os.close(writing)
        daemon.stop()
        with open(reading) as pipe:
            early = [json.loads(line) for line in pipe if line.endswith("\n")]
        later = self.once(self.server, *items).events
        self.assert_whole_log(early + later, later[-1])

    def test_what_a_closed_pipe_still_held_comes_again(self):
        items, (reading, writing) = self.bulky(), os.pipe()
        daemon = self.start(self.server, "--once", *items, stdout=writing)
        os.close(writing)
        with open(reading, "rb", buffering=0) as pipe:
            early = [json.loads(pipe.readline()) for _ in range(3)]
        self.assertEqual(daemon.finish(), 1)
        self.assertIn("reader has gone", daemon.stderr)
        later = self.once(self.server, *items).events
        self.assert_whole_log(early + later, later[-1])

    def test_a_terminal_gets_harmless_lines(self):
        text = "hi \x1b]0;title\x07"
        self.blocks.mine(paid := self.blocks.pay(SHOP.script, 5000),
                         self.blocks.pay(op_return(text.encode()), 0))
        items = self.file(
            "items", [f"{SHOP.address} # {NASTY_LABEL}", f"data:{text.encode().hex()}"])
        screen = on_terminal(lambda tty: self.once(self.server, "--watch-file", items, stdout=tty))
        self.assertRegex(
            screen, rf"confirmed +\+0\.00005000 BTC to {SHOP.address} \(café 店.*{paid.txid}")
        self.assertIn(r'data "hi \x1b]0;title\x07"', screen)
        self.assertFalse(set(UNPRINTABLE) & set(screen))


class EventsFile(Delivering):
    def setUp(self):
        super().setUp()
        self.log, self.old = self.dir / "log", self.dir / "log.1"
        self.args = "--events-file", self.log, SHOP.address, MARK.address

    def finish_and_check(self):
        last = self.once(self.server, *self.args).events[-1]
        self.assert_whole_log(events_in(self.old, self.log), last)

    def test_a_new_file_gets_the_whole_log(self):
        self.pay(3)
        self.once(self.server, SHOP.address)
        self.finish_and_check()

    def test_kills_and_torn_lines(self):
        for cut in (0, 1, 10, 2000):
            daemon = self.start(self.server, *self.args)
            self.pay(3)
            self.mark(self.blocks, daemon)
            daemon.kill()
            os.truncate(self.log, max(self.log.stat().st_size - cut, 20))
        self.finish_and_check()

    def test_another_programs_text_is_kept(self):
        self.log.write_text("notes")
        events = self.once(self.server, *self.args).events
        notes, *lines = self.log.read_text().splitlines()
        self.assertEqual((notes, [json.loads(line) for line in lines]), ("notes", events))

    def test_rotation_with_sighup(self):
        daemon = self.live(self.server, *self.args)
        self.log.rename(self.old)
        self.mark(self.blocks, daemon)
        daemon.process.send_signal(signal.SIGHUP)
        wait_for(self.log.exists, "a new file")
        paid = self.mark(self.blocks, daemon)
        daemon.stop()
        self.assertIn(paid.txid, self.log.read_text())
        self.finish_and_check()

    def test_rotation_after_a_crash_that_lost_the_position(self):
        daemon = self.live(self.server, *self.args)
        daemon.stop()
        self.pay(3)
        unrecorded = self.once(self.server, SHOP.address).lines
        with self.log.open("a") as log:
            log.write("".join(unrecorded)[:-9])
        self.log.rename(self.old)
        self.finish_and_check()

    def test_a_restore_repeats_nothing_and_keeps_what_it_lost(self):
        self.once(self.server, *self.args)
        self.pay(2)
        self.once(self.server, SHOP.address, MARK.address)  # the file is behind in the copy
        shutil.copytree(self.datadir, copy := self.dir / "copy")
        self.pay(3)
        self.once(self.server, *self.args)
        before, self.datadir = events_in(self.log), copy
        restored = self.once(self.server, *self.args)
        self.assertEqual(events_in(self.log), before + restored.events)

    def test_a_full_disk_leaves_whole_lines_and_loses_nothing(self):
        size = 64 << 20  # far above the database, which must still grow
        with self.log.open("wb") as log:
            log.seek(size - 2500)
            log.write(b"\n")
        daemon = self.live(self.server, *self.args)
        pid, unlimited = daemon.process.pid, resource.RLIM_INFINITY
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, unlimited))
        self.pay(5)
        self.assertIn("too large", self.wait_error(daemon, "events_file"))
        wait_for(lambda: self.log.read_bytes().endswith(b"}\n"), "a whole last line")
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        daemon.process.send_signal(signal.SIGHUP)  # which ends the pause
        self.wait_delivered(daemon, "events_file")
        daemon.stop()
        lines = self.log.read_bytes()[size - 2499:].splitlines()
        self.assertEqual([json.loads(line) for line in lines], daemon.events)


class Hooks(Delivering):
    def setUp(self):
        super().setUp()
        self.got = self.dir / "got"
        self.keep = f"cat >>{self.got}"

    def test_a_new_hook_starts_at_the_next_event_that_it_asked_for(self):
        self.pay()
        self.once(self.server, SHOP.address)
        self.pay(2)
        daemon = self.once(self.server, "--hook", self.keep, "--notify", "confirmed", SHOP.address)
        self.assertEqual(len(daemon.find("confirmed")), 2)
        self.assertEqual(events_in(self.got), daemon.find("confirmed"))

    def test_it_inherits_nothing_and_labels_stay_text(self):
        self.pay()
        items = self.file("items", [f"{SHOP.address} # {NASTY_LABEL}"])
        hook = (f"{self.keep}; echo noise; grep SigIgn /proc/self/status >ignored;"
                "ls /proc/self/fd >open")
        daemon = self.once(self.server, "--hook", hook, "--watch-file", items, cwd=self.dir)
        self.assertEqual(events_in(self.got), [json.loads(line) for line in daemon.lines])
        self.assertIn("noise", daemon.stderr)
        standard_signals = (1 << 31) - 1
        ignored = int((self.dir / "ignored").read_text().split()[1], 16)
        self.assertEqual(ignored & standard_signals, 0)
        self.assertEqual((self.dir / "open").read_text().split(), ["0", "1", "2", "3"])  # 3 is ls's
        self.assertFalse((self.dir / "pwned").exists())

    def test_once_gives_up_and_the_next_run_resumes(self):
        self.pay()
        args = "--hook", f"test -e {self.dir}/mended && {self.keep}", SHOP.address
        first = self.once(self.server, "--timeout", 2, *args, status=1)
        self.assertIn("hook: event 1 was not delivered (exit status 1)", first.stderr)
        (self.dir / "mended").touch()
        second = self.once(self.server, *args)
        self.assertEqual(events_in(self.got), first.events + second.events)

    def test_a_mended_hook_gets_the_backlog(self):
        self.pay()
        broken = self.live(self.server, "--hook", "false", SHOP.address)
        broken.stop()
        mended = self.once(self.server, "--hook", self.keep, SHOP.address)
        self.assertEqual(events_in(self.got), broken.events + mended.events)

    def test_skip_passes_the_first_event_or_a_later_one(self):
        self.pay(3)
        picky = f"""read -r e; case $e in '{{"id":1,'*) sleep 600;; esac; echo "$e" >>{self.got}"""
        daemon = self.live(self.server, "--hook", picky, SHOP.address)
        self.cli("skip", 3)
        self.cli("skip", 1)
        self.wait_delivered(daemon, "hook")
        self.assertEqual(events_in(self.got),
                         [e for e in self.cli("events") if e["id"] not in (1, 3)])
        self.assertEqual([self.run_cli("skip", id).returncode for id in (1, 999)], [1, 1])

    def test_a_stop_waits_for_a_quick_hook(self):
        args = "--hook", f"{self.keep}; sleep 0.3", MARK.address
        first = self.live(self.server, *args)
        first.stop()
        second = self.once(self.server, *args)
        self.assertEqual(events_in(self.got), first.events + second.events)


class Webhooks(Delivering):
    def test_a_retry_has_the_same_id_and_is_signed(self):
        self.pay()
        items = self.file("items", [f'{SHOP.address} # ","raw":"00","uid":"1'])
        key, statuses = os.urandom(32), iter([302])
        receiver = self.own(Receiver(lambda _: next(statuses, 200)))
        secret = self.file("secret", [f"{whsec(key)}\r"])
        daemon = self.once(self.server, "--webhook", receiver.url, "--webhook-secret-file", secret,
                           "--watch-file", items)
        self.assertEqual(receiver.events(), [{name: value for name, value in event.items()
                                              if name != "raw"} for event in daemon.events])
        self.assertEqual(len(receiver.posts), len(daemon.events) + 1)
        for post in receiver.posts:
            self.assertEqual((post.path, post.headers["webhook-id"]),
                             ("/paid", json.loads(post.body)["uid"]))
            self.assertEqual(post.headers["webhook-signature"], signature(post, key))

    def test_a_new_password_keeps_the_backlog_and_none_is_shown(self):
        receiver = self.own(Receiver(lambda _: 401))
        url = receiver.url.replace("//", "//shop:{}@") + "?key=hunter3"
        first = self.live(self.server, "--log-level", "debug", "--webhook", url.format("hunter2"))
        self.assertEqual(self.wait_error(first, "webhook"), "HTTP status 401")
        self.assertNotIn("hunter", self.run_cli("status").stdout + first.stderr)
        first.kill()
        receiver.answer = lambda _: 204
        self.once(self.server, "--webhook", url.format("mended"), SHOP.address)
        self.assertEqual(receiver.ids()[0], 1)
        self.assertEqual(receiver.posts[-1].headers["Authorization"],
                         "Basic " + base64.b64encode(b"shop:mended").decode())

    def test_an_endless_reply_counts_by_its_status(self):
        self.pay()
        receiver = self.own(Receiver(lambda _: 200))
        receiver.endless = True
        daemon = self.once(self.server, "--webhook", receiver.url, SHOP.address)
        self.assertEqual(receiver.ids(), [event["id"] for event in daemon.events])

    def test_only_the_option_names_a_proxy(self):
        receiver, dead = self.own(Receiver()), f"127.0.0.1:{free_port()}"
        args = "--webhook", receiver.url, SHOP.address
        daemon = self.live(self.server, *args, "--webhook-proxy", dead,
                           env={**self.env, "no_proxy": "*"})
        self.wait_error(daemon, "webhook")
        daemon.stop()
        self.assertEqual(receiver.posts, [])
        self.once(self.server, *args, env={**self.env, "http_proxy": dead, "ALL_PROXY": dead})
        self.assertEqual(receiver.ids()[0], 1)

    def test_a_proxy_carries_it_and_looks_up_its_name(self):
        receiver = self.own(Receiver())
        proxy = self.own(Socks(receiver))
        daemon = self.once(self.server, "--webhook", "http://shop.invalid:81/paid",
                           "--webhook-proxy", proxy.endpoint, SHOP.address)
        self.assertEqual(receiver.events(), daemon.events)
        self.assertEqual(set(proxy.targets), {(3, "shop.invalid", 81)})

    def test_https_is_verified(self):
        key, certificate = self.dir / "key", self.dir / "certificate"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes",
                        "-subj", "/CN=shop", "-addext", "subjectAltName=IP:127.0.0.1",
                        "-keyout", key, "-out", certificate], capture_output=True, check=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        receiver = self.own(Receiver(tls=tls))
        trusting = {**self.env, "SSL_CERT_FILE": str(certificate)}
        for url, env in ((receiver.url, self.env),
                         (receiver.url.replace("127.0.0.1", "localhost"), trusting)):
            daemon = self.live(self.server, "--webhook", url, env=env)
            self.assertIn("certificate", self.wait_error(daemon, "webhook"))
            daemon.stop()
        self.assertEqual(receiver.posts, [])
        self.once(self.server, "--webhook", receiver.url, SHOP.address, env=trusting)
        self.assertEqual(receiver.ids()[0], 1)


class Options(Delivering):
    def test_bad_values_are_refused_before_anything_starts(self):
        url, secret = f"http://127.0.0.1:{free_port()}/", self.file("secret", ["hunter2"])
        for *args, cause in (
                ("--webhook", "ftp://user:hunter2@127.0.0.1/", "http://"),
                ("--webhook", "http://user:hunter2@[/", "malformed"),
                ("--webhook", url, "--webhook-secret-file", secret, "whsec_"),
                ("--webhook", url, "--webhook-secret-file", self.dir / "absent", "No such file"),
                ("--webhook", url, "--webhook-proxy", "127.0.0.1", "port"),
                ("--webhook-secret-file", secret, "needs --webhook"),
                ("--hook", "true", "--notify", "settled,setled", "setled"),
                ("--alert", "hunter2", "Apprise URL"),
                ("--api-group", "no-such-group", "no group"),
                ("--http", "127.0.0.1:1", "--checkout", "127.0.0.1:1", "port of its own"),
                ("--events-file", self.dir, "folder"),
                ("--events-file", self.dir / "absent/log", "No such file"),
                ("--http", "127.0.0.1", "port")):
            with self.subTest(args=args):
                daemon = self.once(self.server, *args, SHOP.address, status=2)
                self.assertIn(cause, daemon.stderr)
                self.assertNotIn("hunter2", daemon.stderr)
                self.assertFalse(self.datadir.exists())
