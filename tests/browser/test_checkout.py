"""The customer's page."""
import subprocess

from stage import HOSTILE, WALLET, Stage  # first, since it finds the harness

from browser import PHONE
from harness.histories import TPUB

THANKS = "https://shop.example/thanks?a=1&b=2"


class Checkout(Stage):
    def setUp(self):
        super().setUp()
        self.real = self.node()
        self.daemon = self.serve(self.real, WALLET)

    def show(self, *args, origin=None):
        bill = self.cli("invoice", "--sats", 150_000, "--return-url", THANKS, *args)
        self.browser.open((origin or f"http://{self.checkout}") + bill["path"])
        return bill

    def pay(self, bill, sats):
        return self.real.send(self.real.pay(self.script_of(bill), sats))

    def assert_asks_for(self, uri):
        """The code is read off the screen, as a phone would."""
        self.assertEqual(self.browser.each("a", "href"), [uri])
        self.browser.look(PHONE, "dark")
        (picture := self.dir / "screen.png").write_bytes(self.browser.screenshot())
        read = subprocess.run(["zbarimg", "-q", "--raw", picture], capture_output=True, text=True)
        self.assertEqual(read.stdout.strip(), uri)

    def assert_ends_as(self, bill, text):
        self.browser.sees(text, within="main")
        self.assertEqual(self.browser.each("a", "href"), [THANKS])
        self.assertEqual(self.browser.each("svg"), [])
        self.assertNotIn(bill["address"], self.browser.each("html", "outerHTML")[0])

    def test_it_follows_a_payment_in_parts_until_it_settles(self):
        bill = self.show("--label", "Two mugs", "--order", "order-1042")
        self.browser.sees("Two mugs", "0.0015 BTC", "150,000 sats", "Waiting", bill["address"])
        self.assert_asks_for(bill["uri"])
        self.audit()
        self.assertIn(self.bytes_loaded(), range(5000, 30_000))
        for secret in (TPUB, "order-1042", "spvd", "regtest"):
            self.assertNotIn(secret, self.browser.each("html", "outerHTML")[0])
        self.assertRegex(left := self.browser.text("#time-left"), r"^1[345]:\d\d$")
        self.browser.wait(lambda: self.browser.text("#time-left") < left, "the clock to run")

        first = self.pay(bill, 100_000)
        self.browser.sees("Part paid", "50,000 sats still due", "100,000 sats of 150,000 sats")
        self.assert_asks_for(f"bitcoin:{bill['address']}?amount=0.0005")
        self.audit()
        for button, text in ("Copy the address", bill["address"]), ("Copy the amount", "0.0005"):
            self.browser.click(button)
            self.browser.wait(lambda: self.pasted() == text, "the copy")

        second = self.pay(bill, 50_000)
        self.assert_ends_as(bill, "Payment received")
        self.audit()
        self.real.mine(first, second)
        self.daemon.wait("confirmed", second)
        self.browser.send("refresh", {})
        self.assertNotIn("settled", self.browser.text())
        self.real.mine()
        self.assert_ends_as(bill, "Payment settled")
        self.assertEqual(self.browser.text("#announcer"), "Payment settled")
        self.audit()

    def test_a_payment_that_is_taken_back_is_asked_for_again(self):
        bill = self.show()
        paid = self.pay(bill, 150_000)
        self.assert_ends_as(bill, "Payment received")
        self.real.mine(self.real.double_spend(paid))
        self.browser.sees("Waiting for payment")
        self.assert_asks_for(bill["uri"])

    def test_it_expires_and_is_cancelled_by_itself(self):
        bill = self.show("--expires-in", 2)
        self.assert_ends_as(bill, "Invoice expired")
        self.pay(bill, 150_000)
        self.assert_ends_as(bill, "You sent 150,000 sats")
        self.audit()

        bill = self.show("--label", HOSTILE)
        self.browser.sees(HOSTILE)
        self.audit()
        self.cli("cancel", bill["invoice"])
        self.assert_ends_as(bill, "Invoice cancelled")
        self.audit()

        self.browser.open(f"http://{self.checkout}/pay/{'0' * 32}")
        self.browser.sees("No such invoice")
        self.audit()

    def test_it_works_without_javascript(self):
        self.browser.allow_scripts(False)
        bill = self.show()
        self.assert_asks_for(bill["uri"])
        self.assertNotIn("Copy", self.browser.text())
        self.pay(bill, 150_000)
        self.assert_ends_as(bill, "Payment received")

        self.browser.open(f"http://{self.http}/")
        self.browser.sees("The dashboard needs JavaScript")

    def test_it_withholds_the_code_while_the_daemon_is_away(self):
        bill = self.show()
        self.daemon.kill()
        self.browser.sees("The connection is lost")
        self.assertNotIn(bill["address"], self.browser.text())
        self.audit()
        self.serve(self.real, WALLET)
        self.browser.sees(bill["address"])
        self.assertNotIn("connection", self.browser.text())

    def test_it_works_under_a_proxys_prefix(self):
        bill = self.show(origin=f"{self.proxy()}/bitcoin")
        self.audit()
        self.browser.click("Copy the address")
        self.browser.wait(lambda: self.pasted() == bill["address"], "a copy on plain HTTP")
        self.pay(bill, 150_000)
        self.assert_ends_as(bill, "Payment received")
