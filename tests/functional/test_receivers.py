"""Named receivers, their commands and their reload, and alerts through the real apprise."""
import contextlib
import json
import os
import shutil
import signal
import sqlite3
import threading
import unittest
from pathlib import Path

from harness import MARK, ROOT, SHOP, free_port, wait_for
from receivers import Delivering, Receiver, Socks, events_in, signature, whsec
from testpeer import STRANGER

needs_apprise = unittest.skipUnless(shutil.which("apprise"), "apprise is not installed")


class Configured(Delivering):
    def conf(self, **receivers):
        """Writes a section for each, and returns the options that name the file."""
        return "--conf", self.file("spvd.conf", [
            line for name, keys in receivers.items()
            for line in (f"[receiver.{name}]", *(f"{key} = {keys[key]}" for key in keys))])

    def hanging(self):
        """A receiver that sets its `entered`, and answers once its `release` is set."""
        def answer(_):
            receiver.entered.set()
            receiver.release.wait()
            return 204
        receiver = self.own(Receiver(answer))
        receiver.entered, receiver.release = threading.Event(), threading.Event()
        self.addCleanup(receiver.release.set)
        return receiver

    def reload(self, daemon, outcome="reloaded: receivers"):
        before = daemon.stderr.count(outcome)
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait_until(lambda: daemon.stderr.count(outcome) > before, outcome)

    def log_ids(self):
        return [event["id"] for event in self.cli("events")]


class Named(Configured):
    def test_each_has_its_own_events_and_one_that_hangs_holds_up_no_other(self):
        self.pay(2)
        shop, slow, got = self.own(Receiver()), self.hanging(), self.dir / "got"
        conf = self.conf(slow={"webhook": slow.url}, stuck={"hook": "sleep 600"},
                         shop={"webhook": shop.url, "notify": "confirmed"},
                         books={"hook": f"cat >>{got}"})
        daemon = self.live(self.server, *conf, "--notify", "warning", SHOP.address)
        for name in ("shop", "books"):
            self.wait_delivered(daemon, name)
        self.assertEqual(shop.ids(), [event["id"] for event in daemon.find("confirmed")])
        self.assertEqual(events_in(got), daemon.events)
        self.assertEqual([(row["name"], row["kind"], row["backlog"])
                          for row in self.cli("status")["deliveries"][1:3]],
                         [("slow", "webhook", 3), ("stuck", "hook", 3)])
        slow.release.set()
        self.wait_delivered(daemon, "slow")
        self.assertEqual(slow.ids(), self.log_ids())
        self.conf()
        self.reload(daemon)  # which kills the hook, where a stop would wait for it

    def test_a_place_follows_its_name_from_an_option_to_a_section_of_another_kind(self):
        self.pay()
        got = self.dir / "got"
        typo = f"http://127.0.0.1:{free_port()}/"
        first = self.live(self.server, "--webhook", typo, SHOP.address)
        first.stop()
        second = self.once(self.server, SHOP.address)
        third = self.once(self.server, *self.conf(WebHook={"hook": f"cat >>{got}"}), SHOP.address)
        self.assertEqual(events_in(got), first.events + second.events + third.events)

    def test_the_proxy_for_webhooks_covers_sections_without_their_own(self):
        receiver = self.own(Receiver())
        common, own = self.own(Socks(receiver)), self.own(Socks(receiver))
        conf = self.conf(a={"webhook": "http://a.invalid/"},
                         b={"webhook": "http://b.invalid/", "webhook-proxy": own.endpoint})
        self.once(self.server, *conf, "--webhook-proxy", common.endpoint, SHOP.address)
        self.assertEqual((common.targets, own.targets),
                         ([(3, "a.invalid", 80)], [(3, "b.invalid", 80)]))

    def test_mistakes_in_a_section_are_named_with_their_line(self):
        url, secret = "http://hunter2@127.0.0.1:1/", self.file("secret", [whsec(b"k")])
        for keys, cause in (
                ({"webhook": url, "hook": "true"}, "line 3: hook: there is a receiver named a"),
                ({"notify": "seen"}, "line 2: notify: [receiver.a] has no hook"),
                ({"hook": "true", "secret-file": secret}, "[receiver.a] has no webhook"),
                ({"webhook": url, "secret-file": "absent"}, "line 3: secret-file: "),
                ({"webhook": url, "notify": "paid"}, 'line 3: notify: "paid"'),
                ({"webhook": "hunter2"}, "line 2: webhook: the URL must")):
            with self.subTest(keys=keys):
                refused = self.once(self.server, *self.conf(a=keys), SHOP.address, status=2)
                self.assertIn(cause, refused.stderr)
                self.assertNotIn("hunter2", refused.stderr)
        twice = *self.conf(hook={"hook": "true"}), "--hook", "true", SHOP.address
        self.assertIn("named hook already", self.once(self.server, *twice, status=2).stderr)

    def test_format_1_keeps_its_backlog_its_skips_and_its_webhook_ids(self):
        (self.datadir / "regtest").mkdir(parents=True)
        with contextlib.closing(sqlite3.connect(self.datadir / "regtest/spvd.db")) as database:
            database.executescript((ROOT / "tests/unit/watch/format1.sql").read_text())
            database.executemany("INSERT INTO settings VALUES (?, ?)", {
                "webhook_folder_id": b"c0ffee", "delivery/webhook/1111111111111111": 2,
                "delivery/webhook": b"delivery/webhook/2222222222222222",
                "delivery/webhook/2222222222222222": 10,
                "delivery/webhook/2222222222222222/skip/12": 1}.items())
            database.commit()
            old = [f"{line}\n" for line, in database.execute("SELECT json FROM events")]
        log, receiver = self.dir / "log", self.own(Receiver())
        log.write_text("".join(old[:5]))
        daemon = self.start([], "--connect", f"127.0.0.1:{free_port()}", "--events-file", log,
                            "--webhook", receiver.url)
        daemon.wait_until(lambda: len(receiver.posts) >= 3, "the backlog")
        daemon.stop()
        self.assertEqual([post.headers["webhook-id"] for post in receiver.posts[:3]],
                         ["c0ffee-11", "c0ffee-13", "c0ffee-14"])
        self.assertEqual([event["id"] for event in events_in(log)[:14]], [*range(1, 15)])
        self.assertFalse([event for event in daemon.events if event["id"] <= 14])


class Commands(Configured):
    def setUp(self):
        super().setUp()
        self.pay(2)
        self.key = os.urandom(24)
        self.shop, self.down = self.own(Receiver()), self.own(Receiver(lambda _: 503))
        conf = self.conf(down={"webhook": self.down.url}, shop={
            "webhook": self.shop.url, "secret-file": self.file("key", [whsec(self.key)])})
        self.daemon = self.live(self.server, *conf, SHOP.address)
        self.wait_delivered(self.daemon, "shop")

    def test_redeliver_sends_the_same_uids_to_that_receiver_and_skips_nothing(self):
        self.cli("redeliver", "--from", 2, "--receiver", "shop")
        self.wait_delivered(self.daemon, "shop")
        uids = [event["uid"] for event in self.daemon.events]
        self.assertEqual([post.headers["webhook-id"] for post in self.shop.posts], uids + uids[1:])
        self.cli("redeliver", "--from", 3, "--receiver", "down")
        self.down.answer = lambda _: 204
        self.cli("retry")
        self.wait_delivered(self.daemon, "down")
        self.assertEqual(self.down.ids(), [1, 2, 3])

    def test_skip_is_for_the_receiver_that_it_names(self):
        self.assertEqual(self.run_cli("skip", 1, "--receiver", "shop").returncode, 1)
        self.assertEqual(self.run_cli("skip", 1, "--receiver", "nobody").returncode, 2)
        self.cli("skip", 1, "--receiver", "down")
        self.down.answer = lambda _: 204
        self.cli("retry", "--receiver", "down")
        self.wait_delivered(self.daemon, "down")
        self.assertEqual(self.down.ids(), [2, 3])

    def test_a_test_is_signed_and_stays_outside_the_log(self):
        self.cli("test-delivery", "--receiver", "shop")
        post = self.shop.posts[-1]
        self.assertEqual((post.body, post.headers["webhook-signature"]),
                         (b'{"event":"test"}', signature(post, self.key)))
        failed = self.run_cli("test-delivery")
        self.assertEqual(failed.returncode, 1)
        self.assertIn("HTTP status 503", failed.stdout + failed.stderr)
        self.assertNotEqual(self.shop.posts[-1].headers["webhook-id"], post.headers["webhook-id"])
        self.assertEqual(self.log_ids(), [1, 2, 3])


class Reload(Configured):
    def test_receivers_come_go_and_are_mended_without_a_loss(self):
        hung, mended, gone, new = self.hanging(), *(self.own(Receiver()) for _ in range(3))
        conf = self.conf(shop={"webhook": hung.url}, books={"webhook": gone.url})
        daemon = self.live(self.server, *conf, MARK.address)
        self.wait_delivered(daemon, "books")
        self.conf(shop={"webhook": mended.url}, new={"webhook": new.url})
        self.reload(daemon)
        self.mark(self.blocks, daemon)
        self.wait_delivered(daemon, "new")
        self.assertEqual(gone.ids(), [1])
        self.conf(shop={"webhook": mended.url}, books={"webhook": gone.url})
        self.reload(daemon)
        for name in ("shop", "books"):
            self.wait_delivered(daemon, name)
        ids = self.log_ids()
        self.assertEqual((mended.ids(), gone.ids(), new.ids()), (ids, ids, ids[1:]))
        self.assertNotIn("restart", daemon.stderr)

    def test_secrets_rotate_while_an_attempt_goes_on(self):
        receiver, old, new = self.hanging(), b"old key", b"new key"
        conf = self.conf(shop={"webhook": receiver.url, "secret-file": "keys"})
        self.file("keys", [whsec(old)])
        daemon = self.live(self.server, *conf, MARK.address)
        wait_for(receiver.entered.is_set, "the first attempt")
        self.file("keys", [whsec(old), whsec(new)])
        self.reload(daemon)
        receiver.release.set()
        self.mark(self.blocks, daemon)
        self.wait_delivered(daemon, "shop")
        first, second = receiver.posts
        self.assertEqual(first.headers["webhook-signature"], signature(first, old))
        self.assertEqual(second.headers["webhook-signature"],
                         f"{signature(second, old)} {signature(second, new)}")

    def test_a_bad_file_keeps_the_old_receivers(self):
        receiver = self.own(Receiver())
        _, path = conf = self.conf(shop={"webhook": receiver.url})
        daemon = self.live(self.server, *conf, MARK.address)
        for spoil in (lambda: self.conf(other={"hook": "true"}, shop={"webhook": "nonsense"}),
                      lambda: self.conf(shop={"webhook": receiver.url, "secret-file": "absent"}),
                      path.unlink, lambda: os.mkfifo(path)):
            spoil()
            self.reload(daemon, "the old receivers stay")
        self.mark(self.blocks, daemon)
        self.wait_delivered(daemon, "shop")
        self.assertEqual(receiver.ids(), self.log_ids())

    def test_other_changes_are_said_to_need_a_restart(self):
        daemon = self.live(self.server, "--conf", self.file("spvd.conf", ["confirmations = 2"]))
        self.file("spvd.conf", ["confirmations = 3"])
        self.reload(daemon, "need a restart")


class Alerts(Configured):
    def fake_apprise(self, script):
        """An environment in which that script is apprise."""
        self.file("apprise", ["#!/bin/sh", script]).chmod(0o755)
        return {**self.env, "PATH": f"{self.dir}:{self.env['PATH']}"}

    @needs_apprise
    def test_apprise_carries_a_sentence(self):
        phone = self.own(Receiver(lambda _: 200))
        daemon = self.live(self.server, "--alert", phone.url.replace("http", "json"),
                           "--confirmations", 1,
                           "--watch-file", self.file("items", [f"{SHOP.address} # Café"]))
        self.blocks.mine(self.blocks.pay(SHOP.script, 5000))
        daemon.wait_until(lambda: phone.posts, "the alert")
        self.assert_fields(json.loads(phone.posts[0].body), title="spvd",
                           message="Café: a payment of 0.00005000 BTC is settled.")

    @needs_apprise
    def test_check_config_asks_apprise_about_the_url(self):
        phone = self.own(Receiver())
        for url, status in ((phone.url.replace("http", "json"), 0), ("nonsense://hunter2", 2)):
            checked = self.once(self.server, "--check-config", "--alert", url, SHOP.address,
                                status=status)
            self.assertNotIn("hunter2", checked.stderr + "".join(checked.lines))
        self.assertEqual(phone.posts, [])

    def test_what_it_tells_by_default_and_with_notify(self):
        self.blocks.mine(old := self.blocks.pay(SHOP.script, 90_000))
        self.blocks.skip(6)
        env = self.fake_apprise(f"cat >>{self.dir}/${{APPRISE_URLS#*//}}")
        conf = self.conf(usual={"alert": "a://usual"},
                         chosen={"alert": "a://chosen", "notify": "confirmed"})
        daemon = self.live(self.server, *conf, "--confirmations", 2, SHOP.address, env=env)
        self.blocks.mine(self.blocks.pay(SHOP.script, 5000))
        self.blocks.mine(swept := SHOP.sweep(old, STRANGER.script))
        daemon.wait("confirmed", swept)
        for name in ("usual", "chosen"):
            self.wait_delivered(daemon, name)
        spend = "A spend of 0.00090000 BTC is confirmed."
        self.assertCountEqual((self.dir / "usual").read_text().splitlines(),
                              ["A payment of 0.00005000 BTC is settled.", spend])
        self.assertEqual((self.dir / "chosen").read_text().splitlines(),
                         ["A payment of 0.00005000 BTC is confirmed.", spend])

    def test_the_url_is_in_no_log_and_no_arguments(self):
        env = self.fake_apprise(f'echo "$@" >{self.dir}/words; env; env >&2; exit 1')
        daemon = self.live(self.server, "--log-level", "debug", "--notify", "all",
                           "--alert", "ntfys://hunter2", env=env)
        self.assertIn("exit status 1", self.wait_error(daemon, "alert"))
        self.reload(daemon)
        for text in (daemon.stderr, self.run_cli("status").stdout, (self.dir / "words").read_text(),
                     Path(f"/proc/{daemon.process.pid}/cmdline").read_text()):
            self.assertNotIn("hunter2", text)

    def test_a_missing_apprise_is_named_at_the_start(self):
        refused = self.once(self.server, "--alert", "ntfys://topic", SHOP.address, status=2,
                            env={**self.env, "PATH": str(self.dir)})
        self.assertIn("apt install apprise", refused.stderr)
