#!/usr/bin/env python3
"""How long each screen takes to show in Chromium, with 100,000 transactions stored.

A time runs, by the page's own clock, from the click, or from the start of loading, to the first
frame after nothing is loading any more. It is the median of three.
"""
import argparse
import shutil
import statistics
import sys

from common import HERE, Bench, check, report
from harness import SHOP, free_port
from harness.histories import WALLET, invented
from testpeer import STRANGER, Peer, Regtest

sys.path.append(str(HERE.parent / "browser"))
from browser import Browser  # noqa: E402

PAYMENTS_A_BLOCK, INVOICES, TURNS, TARGET_MS = 200, 30, 3, 300
# Runs before the page's own scripts. It stops at the first change that leaves nothing busy.
STOPWATCH = """new MutationObserver(() => {
    if (document.querySelector("main:not([hidden]) h1") && !document.querySelector("[aria-busy]"))
        requestAnimationFrame(() => setTimeout(() => { window.firstShown ??= performance.now(); }));
}).observe(document, {subtree: true, childList: true, attributes: true});"""


def mine_history(chain, count):
    """Of every three transactions, two pay and one sweeps. Returns the first."""
    payments = count * 2 // 3 + 1
    for first in range(0, payments, PAYMENTS_A_BLOCK):
        paid = [invented(number, SHOP.script)
                for number in range(first, min(first + PAYMENTS_A_BLOCK, payments))]
        chain.mine(*paid, *(SHOP.sweep(tx, STRANGER.script, fee=1) for tx in paid[::2]))
    return invented(0, SHOP.script)


def shown_after(browser, began, text):
    shown = browser.wait(lambda: browser.run("return window.firstShown"), "the screen")
    check(text in browser.text(), f"no {text!r} in:\n{browser.text()}")
    return shown - began


def time_load(browser, url, text):
    browser.open("about:blank")
    browser.open(url)
    return shown_after(browser, 0, text)


def time_action(browser, start, script, text):
    time_load(browser, start, "")
    began = browser.run(f"""return new Promise((settled) => setTimeout(settled, 100)).then(() => {{
        window.firstShown = null; const began = performance.now(); {script}; return began; }})""")
    return shown_after(browser, began, text)


def searching(text):
    """The time includes the page's wait for more keys."""
    return f"""const box = document.querySelector("[name=search]"); box.value = "{text}";
               box.dispatchEvent(new Event("input", {{bubbles: true}}))"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100_000, help="transactions (100,000)")
    size = parser.parse_args().size
    if not shutil.which("chromedriver"):
        sys.exit("install chromium and chromium-driver")
    chain = Regtest()
    chain.fund()
    oldest = mine_history(chain, size)
    with Bench() as bench:
        peer, http = bench.own(Peer(chain)), f"127.0.0.1:{free_port()}"
        stored = len(bench.once([peer], "--source", "blocks", SHOP.address, WALLET).confirmed)
        check(stored >= size, f"only {stored} transactions are stored")
        bench.start([peer], "--http", http, SHOP.address, WALLET).wait("synced")
        bill = [bench.cli("invoice", "--sats", 5000) for _ in range(INVOICES)][-1]
        bench.callback((browser := Browser()).close)
        browser.reset()
        browser.devtools("Page.addScriptToEvaluateOnNewDocument", source=STOPWATCH)
        browser.open(bench.cli("open")["url"])

        def show(name, measure, *args):
            median = statistics.median(measure(browser, *args) for _ in range(TURNS))
            report(f"{size:,} transactions: {name}", median, "ms", at_most=TARGET_MS)

        show("loading the checkout", time_load, f"http://{http}{bill['path']}", bill["address"])
        show("loading the dashboard", time_load, f"http://{http}/", "Sent")
        for name, place, text in [
                ("overview", "overview", "Sent"), ("activity", "activity", "Page 1"),
                ("a transaction", f"activity/{oldest.txid}", "merkle path"),
                ("watching", "watching", SHOP.address), ("invoices", "invoices", "Page 1"),
                ("an invoice", f"invoices/{bill['invoice']}", bill["address"]),
                ("system", "system", peer.endpoint)]:
            show(name, time_action, f"http://{http}/#watching/add",
                 f"location.hash = '{place}'", text)
        activity = f"http://{http}/#activity"
        show("the next page", time_action, activity,
             "document.querySelector('.pager :last-child').click()", "Page 2")
        for name, text, found in [("an old ID", oldest.txid[:12], "Received"),
                                  ("an address", SHOP.address, "Page 1"),
                                  ("what is absent", "no such thing", "Nothing matches")]:
            show(f"a search for {name}", time_action, activity, searching(text), found)


if __name__ == "__main__":
    main()
