"""What each kind of item matches, and what its events hold."""
import re

from harness import MARK, SHOP, Case, for_each_source, txids
from harness.histories import trade
from testpeer import BANK, STRANGER, Input, Output, Purse, Tx, address, op_return, push
from testpeer.merkle import merkle_proof
from testpeer.script import OP_DROP, OP_TRUE

ADDRESS_TYPES = [b"\x76\xa9\x14" + b"a" * 20 + b"\x88\xac", b"\xa9\x14" + b"b" * 20 + b"\x87",
                 b"\0\x14" + b"c" * 20, b"\0\x20" + b"d" * 32, b"\x51\x20" + b"e" * 32]


@for_each_source
class Payments(Case):
    def test_confirmed_holds_every_field(self):
        chain = self.chain()
        paid = chain.pay_many([Output(1, STRANGER.script), Output(5000, SHOP.script)])
        block = chain.mine(chain.pay(STRANGER.script), paid)
        listing = self.file("items", [f"{SHOP.address} # the till"])
        daemon = self.once(self.peer(chain), "--watch-file", listing)
        (event,) = daemon.find("confirmed")
        self.assert_fields(
            event, txid=paid.txid, height=103, block=block.id, block_time=block.header.time,
            coinbase=False, raw=paid.raw(witness=False).hex(),
            matches=[{"watch": SHOP.address, "label": "the till", "kind": "receive", "vout": 1,
                      "outpoint": f"{paid.txid}:1", "sats": 5000, "script": SHOP.script.hex(),
                      "address": SHOP.address}],
            proof=merkle_proof(block.header, [tx.hash for tx in block.txs], [2]).hex())
        self.assertRegex(event["time"], r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$")
        self.assertEqual([e["id"] for e in daemon.events], list(range(1, len(daemon.events) + 1)))
        self.assert_fields(daemon.events[-1], event="synced", height=103, block=block.id)

    def test_each_address_type_receives_and_spends(self):
        chain = self.chain()
        paid = chain.pay_many([Output(7000, script) for script in ADDRESS_TYPES])
        spent = Tx([Input(paid.outpoint(i)) for i in reversed(range(5))], [Output(1, BANK.script)])
        chain.mine(paid)
        chain.mine(spent)
        daemon = self.once(self.peer(chain), *map(address, ADDRESS_TYPES))
        received, spends = (event["matches"] for event in daemon.find("confirmed"))
        self.assertCountEqual([(m["vout"], m["address"]) for m in received],
                              list(enumerate(map(address, ADDRESS_TYPES))))
        self.assertCountEqual(spends, [
            {"watch": address(script), "kind": "spend", "vin": 4 - i, "sats": 7000,
             "outpoint": f"{paid.txid}:{i}", "address": address(script)}
            for i, script in enumerate(ADDRESS_TYPES)])

    def test_a_lookalike_script_is_not_a_payment(self):
        chain = self.chain()
        program = SHOP.script[2:]
        chain.mine(chain.pay(b"\x51" + push(program)), chain.pay(op_return(program)),
                   chain.pay(SHOP.script + OP_DROP), paid := chain.pay(SHOP.script))
        self.assertEqual(self.once(self.peer(chain), SHOP.address).txids(), [paid.txid])

    def test_a_reward_is_marked_as_coinbase(self):
        chain = self.chain()
        reward = chain.mine(reward_to=SHOP.script).txs[0]
        daemon = self.once(self.peer(chain), SHOP.address)
        self.assert_fields(daemon.wait("confirmed"), txid=reward.txid, coinbase=True)

    def test_sweeps_in_the_same_block_after_a_reconnect_and_after_a_restart(self):
        chain = self.chain()
        peer = self.peer(chain)
        paid = [chain.pay(SHOP.script) for _ in range(3)]
        swept = [SHOP.sweep(tx, STRANGER.script) for tx in paid]
        daemon = self.live(peer, SHOP.address)
        chain.mine(*paid, swept[0])
        daemon.wait("confirmed", swept[0])
        peer.drop_connections()
        chain.mine(swept[1])
        daemon.wait("confirmed", swept[1])
        daemon.stop()
        chain.mine(swept[2])
        self.assertEqual(daemon.txids(), txids(*paid, *swept[:2]))
        self.assertEqual(self.once(peer, SHOP.address).txids(), [swept[2].txid])

    def test_once_gives_events_in_chain_order(self):
        chain = self.chain()
        txs = trade(chain, 25, gap=9)
        chain.mine(*(crowd := [chain.pay(SHOP.script) for _ in range(6)]))
        daemon = self.once([self.peer(chain) for _ in range(3)], SHOP.address)
        self.assertEqual([e["txid"] for e in daemon.find("confirmed")],
                         [tx.txid for tx in txs + crowd])

    def test_settled_comes_at_the_exact_depth(self):
        chain = self.chain()
        peer = self.peer(chain)
        block = chain.mine(paid := chain.pay(SHOP.script))
        chain.skip(4)
        first = self.once(peer, SHOP.address)
        self.assertEqual(first.story(paid), ["confirmed"])
        chain.mine()
        second = self.once(peer, SHOP.address)
        self.assertEqual(second.story(paid), ["settled"])
        self.assert_fields(second.wait("settled"), height=103, block=block.id, historical=True,
                           matches=first.wait("confirmed")["matches"])
        chain.mine()
        self.assertEqual(self.once(peer, SHOP.address).story(paid), [])

    def test_one_event_however_many_items_and_peers(self):
        chain = self.chain()
        other = Purse("other", legacy=True)
        daemon = self.live([self.peer(chain), self.peer(chain)], "--confirmations", 1,
                           SHOP.address, other.address, MARK.address)
        paid = chain.pay_many([Output(1000, SHOP.script), Output(2000, other.script)])
        daemon.wait("seen", chain.send(paid))
        chain.mine(paid)
        self.mark(chain, daemon)
        self.assertEqual(daemon.story(paid), ["seen", "confirmed", "settled"])
        for name in daemon.story(paid):
            self.assertCountEqual([m["sats"] for m in daemon.wait(name, paid)["matches"]],
                                  [1000, 2000])


class OtherItems(Case):
    def matches(self, chain, item, source):
        """Of a fresh scan, by txid and without `watch`, which must be the item."""
        self.new_datadir()
        events = self.once(self.peer(chain), "--source", source, item).find("confirmed")
        for match in (match for event in events for match in event["matches"]):
            self.assertEqual(match.pop("watch"), item)
        return {event["txid"]: event["matches"] for event in events}

    def assert_matches(self, chain, item, wanted, sources=("bloom", "blocks")):
        for source in sources:
            with self.subTest(source):
                self.assertEqual(self.matches(chain, item, source), wanted)

    def test_txid(self):
        chain = self.chain()
        chain.mine(tx := chain.pay(STRANGER.script))
        chain.mine(STRANGER.sweep(tx, BANK.script))
        self.assert_matches(chain, f"txid:{tx.txid}", {tx.txid: [{"kind": "txid"}]})

    def test_outpoint(self):
        chain = self.chain()
        chain.mine(tx := chain.pay(STRANGER.script))
        chain.mine(BANK.sweep(tx, BANK.script, index=1), spent := STRANGER.sweep(tx, BANK.script))
        self.assert_matches(chain, f"outpoint:{tx.txid}:0", {
            spent.txid: [{"kind": "spend", "vin": 0, "outpoint": f"{tx.txid}:0"}]})

    def test_data_and_text_match_whole_pushes_only(self):
        chain = self.chain()
        text = "café order"
        data = text.encode()
        first = chain.pay(op_return(data), 0)
        second = chain.pay(op_return(b"tag") + b"\x4c" + push(data), 0)  # as OP_PUSHDATA1
        chain.mine(first, second, chain.pay(op_return(data + b"!"), 0),
                   chain.pay(op_return(data[:-1]), 0))
        match = [{"kind": "data", "vout": 0, "data": data.hex()}]
        for item in (f"text:{text}", f"data:{data.hex()}"):
            self.assert_matches(chain, item, {first.txid: match, second.txid: match})

    def test_prefix_looks_at_the_first_push_of_an_op_return(self):
        chain = self.chain()
        chain.mine(stamp := chain.pay(op_return(b"DOCS1234"), 0),
                   chain.pay(op_return(b"x") + push(b"DOCS1234"), 0),
                   chain.pay(op_return(b"DOC"), 0), chain.pay(push(b"DOCS1234") + OP_DROP))
        self.assert_matches(chain, f"prefix:{b'DOCS'.hex()}", {
            stamp.txid: [{"kind": "data", "vout": 0, "data": b"DOCS1234".hex()}]},
            sources=("blocks", "auto"))

    def test_sig_sees_witnesses_in_whole_blocks_only(self):
        chain = self.chain()
        signature = b"s" * 71
        legacy = Tx([Input(b"1" * 36), Input(b"2" * 36, push(signature))], [Output(1, OP_TRUE)])
        segwit = Tx([Input(b"3" * 36, witness=[b"", signature])], [Output(1, BANK.script)])
        chain.mine(legacy, segwit)
        item, wanted = f"sig:{signature.hex()}", {legacy.txid: [{"kind": "sig", "vin": 1}]}
        self.assert_matches(chain, item, wanted, sources=["bloom"])
        self.assert_matches(chain, item, {**wanted, segwit.txid: [{"kind": "sig", "vin": 0}]},
                            sources=("blocks", "auto"))

    def test_a_script_with_no_push(self):
        chain = self.chain()
        chain.mine(tx := chain.pay(OP_TRUE, 700))
        self.assert_matches(chain, "script:51", {tx.txid: [
            {"kind": "receive", "vout": 0, "outpoint": f"{tx.txid}:0", "sats": 700, "script": "51"}
        ]}, sources=("filters", "blocks", "auto"))

    def test_text_format_names_the_payment(self):
        chain = self.chain()
        chain.mine(paid := chain.pay(SHOP.script))
        daemon = self.once(self.peer(chain), "--format", "text", SHOP.address)
        self.assertEqual(daemon.events, [])
        self.assertTrue(re.search(f"confirmed.*{paid.txid}", "".join(daemon.lines), re.DOTALL))
