"""Runs the code of doc/webhook-guide.md as it is printed."""
import contextlib
import re
import shlex
import sqlite3
import subprocess

from harness import BUILD, ROOT, SHOP, Case, free_port, wait_for
from receivers import Api

GUIDE = (ROOT / "doc/webhook-guide.md").read_text()


class Guide(Case):
    def setUp(self):
        super().setUp()
        self.port = free_port()
        code = re.findall(r"```\w+\n(.*?)```", GUIDE.replace("8080", str(self.port)), re.S)
        make_secret, receiver, self.run_receiver, run_daemon, watch, self.query = code
        self.datadir = self.dir / "xdg/spvd"
        self.blocks = self.chain()

        self.shell(make_secret)
        (self.dir / "receiver.py").write_text(receiver)
        self.daemon = self.live(self.peer(self.blocks), *shlex.split(run_daemon)[1:], cwd=self.dir)
        self.shell(watch.replace("spv-cli", '"$CLI" --network regtest'))

    def shell(self, command):
        env = {**self.env, "CLI": str(BUILD / "spv-cli"), "ADDRESS": SHOP.address}
        subprocess.run(command, shell=True, cwd=self.dir, env=env, check=True,
                       stdout=subprocess.PIPE)

    def start_receiver(self):
        def answers():
            with contextlib.suppress(ConnectionRefusedError):
                return Api(self.port).status("/", "{}")
        receiver = self.spawn(shlex.split(self.run_receiver), cwd=self.dir)
        self.assertEqual(receiver.wait_until(answers, "the receiver"), 401)

    def wait_credit(self, sats):
        with contextlib.closing(sqlite3.connect(self.dir / "shop.db")) as shop:
            wait_for(lambda: shop.execute(self.query).fetchall() == [(sats,)], f"{sats} sats")

    def test_payments_made_while_the_receiver_was_down_are_credited_once(self):
        self.blocks.mine(self.blocks.pay(SHOP.script, 5000),
                         part := self.blocks.pay(SHOP.script, 700))
        self.blocks.skip(4)
        self.blocks.mine(unsettled := self.blocks.pay(SHOP.script, 30))
        self.daemon.wait("settled", part)
        self.daemon.wait("confirmed", unsettled)
        self.start_receiver()
        self.wait_credit(5700)
        self.blocks.skip(5)
        self.wait_credit(5730)

    def test_a_deep_reorg_takes_the_credit_back(self):
        self.start_receiver()
        self.blocks.mine(self.blocks.pay(SHOP.script, 5000))
        self.blocks.skip(5)
        self.wait_credit(5000)
        self.blocks.rewind(6)
        self.blocks.skip(7)
        self.wait_credit(0)
