"""Forged and incomplete answers. None may give an event, nor count as a scan of its block."""
import itertools

from harness import SHOP, Case
from harness.relay import substitute
from testpeer import BANK, STRANGER, Block, Input, Message, Output, Reader, Tx, hash256, show
from testpeer.encoding import sized, uint, vector
from testpeer.merkle import merkle_proof
from testpeer.script import OP_TRUE

SMALL_TX = Tx([Input(b"\7" * 36)], [Output(1, b"\x02hi" + OP_TRUE)])  # 64 bytes


def answer_with(block, proof, *txs):
    """A `down` rewrite: the filtered block becomes this proof and these raw transactions."""
    real = {tx.raw(witness=False) for tx in block.txs}

    def rewrite(message):
        if message.command == "merkleblock" and message.payload[:80] == block.header.raw():
            return [Message("merkleblock", proof), *(Message("tx", raw) for raw in txs)]
        return [] if message.command == "tx" and message.payload in real else [message]
    return rewrite


def first_half_of_a_transaction(inputs, outputs):
    """A transaction whose hash reads as the start of another, with one input."""
    candidates = (Tx(inputs, outputs, locktime=n) for n in itertools.count())
    return next(tx for tx in candidates if tx.hash[4] == 1)


class ProofCase(Case):
    def setUp(self):
        super().setUp()
        self.blocks = self.chain()
        self.paid = self.blocks.pay(SHOP.script)

    def assert_refused(self, lie, *items):
        """The liar gets nowhere, and an honest peer then proves the payment and nothing else."""
        items = (SHOP.address, *items)
        liar = self.peer(self.blocks, down=lie)
        fooled = self.once(liar, "--timeout", 2, *items, status=1)
        self.assertEqual(fooled.txids(), [])
        self.assertEqual(self.once(self.peer(self.blocks), *items).txids(), [self.paid.txid])
        return fooled.stderr


class FilteredBlocks(ProofCase):
    source = "bloom"

    def assert_proof_refused(self, count, hashes, flags):
        """Answers for a block of the coinbase and the payment, whose right flags are 0b101."""
        block = self.blocks.mine(self.paid)
        leaves = [tx.hash for tx in block.txs]
        proof = block.header.raw() + uint(count, 4) + vector(hashes(leaves)) + sized(flags)
        self.assert_refused(answer_with(block, proof, self.paid.raw(witness=False)))

    def test_no_transactions(self):
        self.assert_proof_refused(0, lambda leaves: leaves, b"\5")

    def test_a_hash_left_over(self):
        self.assert_proof_refused(2, lambda leaves: leaves + leaves[:1], b"\5")

    def test_a_hash_missing(self):
        self.assert_proof_refused(2, lambda leaves: leaves[:1], b"\5")

    def test_a_flag_byte_left_over(self):
        self.assert_proof_refused(2, lambda leaves: leaves, b"\5\0")

    def test_a_wrong_root(self):
        self.assert_proof_refused(2, lambda leaves: [bytes(32), leaves[1]], b"\5")

    def test_a_marked_transaction_is_withheld(self):
        self.blocks.mine(self.paid)
        withheld = Message("tx", self.paid.raw(witness=False))
        told = self.assert_refused(lambda message: [] if message == withheld else [message])
        self.assertIn("withheld a transaction", told)

    def test_a_marked_transaction_has_another_amount(self):
        self.blocks.mine(self.paid)
        self.assert_refused(substitute(self.paid.outputs[0].raw(), Output(9, SHOP.script).raw()))

    def test_a_repeated_leaf(self):
        block = self.blocks.mine(self.blocks.pay(STRANGER.script), self.paid)
        leaves = [tx.hash for tx in (*block.txs, self.paid)]
        proof = merkle_proof(block.header, leaves, [3])
        self.assert_refused(answer_with(block, proof, self.paid.raw(witness=False)))

    def test_a_64_byte_transaction_passed_off_as_an_inner_node(self):
        fake = first_half_of_a_transaction([Input(b"\1" * 36)], [Output(10**9, SHOP.script)])
        second_half = SMALL_TX.raw()[32:]
        block = self.blocks.mine(Tx.read(Reader(fake.hash + second_half)))
        self.blocks.mine(self.paid)
        hashes = [block.txs[0].hash, fake.hash, second_half]
        proof = block.header.raw() + uint(4, 4) + vector(hashes) + sized(bytes([0b01101]))
        liar = self.peer(self.blocks, down=answer_with(block, proof, fake.raw()))
        daemon = self.once([liar, self.peer(self.blocks)], SHOP.address)
        self.assertEqual(daemon.txids(), [self.paid.txid])

    def test_an_inner_node_passed_off_as_a_64_byte_transaction(self):
        left = first_half_of_a_transaction([Input(b"\1" * 36)], [Output(1, BANK.script)])
        # Its lock time was searched for, so that the hash reads as the end of a transaction.
        right = Tx([Input(b"\2" * 36)], [Output(1, OP_TRUE)], locktime=103984)
        fake = Tx.read(Reader(left.hash + right.hash))
        self.assertEqual(fake.raw(), left.hash + right.hash)
        block = self.blocks.mine(self.blocks.pay(STRANGER.script), left, right)
        self.blocks.mine(self.paid)
        inner = [hash256(block.txs[0].hash + block.txs[1].hash), fake.hash]
        lie = answer_with(block, merkle_proof(block.header, inner, [1]), fake.raw())
        daemon = self.once([self.peer(self.blocks, down=lie), self.peer(self.blocks)],
                           SHOP.address, f"txid:{show(fake.hash)}")
        self.assertEqual(daemon.txids(), [self.paid.txid])

    def test_a_real_64_byte_transaction_is_confirmed(self):
        self.assertEqual(len(SMALL_TX.raw()), 64)
        self.blocks.mine(SMALL_TX)
        self.assertEqual(self.once(self.peer(self.blocks), "text:hi").txids(), [SMALL_TX.txid])

    def test_more_matches_than_a_block_can_hold(self):
        outputs = [Output(1, SHOP.script), Output(0, b"\x4e" * 1_500_000)]
        self.blocks.mine(*(Tx([Input(bytes([n]) * 36)], outputs) for n in (1, 2, 3)))
        daemon = self.start(self.peer(self.blocks), SHOP.address)
        daemon.wait_until(lambda: "sent more than block 103 can hold" in daemon.stderr, "a refusal")
        daemon.stop()
        self.assertEqual(daemon.txids(), [])

    def test_an_unmarked_transaction_after_a_true_proof(self):
        block = self.blocks.mine(self.paid)
        fake = Tx(self.paid.inputs, [Output(10**9, SHOP.script)])
        proof = merkle_proof(block.header, [tx.hash for tx in block.txs], [1])
        lie = answer_with(block, proof, self.paid.raw(witness=False), fake.raw(witness=False))
        daemon = self.once([self.peer(self.blocks, down=lie), self.peer(self.blocks)], SHOP.address)
        self.assertEqual((daemon.txids(), daemon.story(fake)), ([self.paid.txid], []))


class FalseCounts(ProofCase):
    def assert_mended_by(self, source):
        block = self.blocks.mine(self.paid, self.blocks.pay(STRANGER.script))

        def overcount(message):
            if message.command != "merkleblock" or message.payload[:80] != block.header.raw():
                return [message]
            return [Message("merkleblock", block.header.raw() + uint(4, 4) + message.payload[84:])]
        liar = self.peer(self.blocks, down=overcount)
        fooled = self.once(liar, "--source", "bloom", SHOP.address)
        false = bytes.fromhex(fooled.wait("confirmed", self.paid)["proof"])
        self.assertEqual(false[80:84], uint(4, 4))
        daemon = self.live(self.peer(self.blocks), "--source", source, SHOP.address)
        self.cli("rescan", "--since", 0)
        daemon.wait("synced", count=2)
        self.assertEqual(bytes.fromhex(self.cli("proof", self.paid.txid)["proof"]),
                         false[:80] + uint(3, 4) + false[84:])

    def test_the_block_mends_the_proof(self):
        self.assert_mended_by("blocks")

    def test_a_second_answer_mends_the_proof(self):
        self.assert_mended_by("bloom")


class WholeBlocks(ProofCase):
    source = "blocks"

    def test_a_transaction_left_out(self):
        block = self.blocks.mine(self.paid)
        self.assert_refused(substitute(block.raw(), Block(block.header, block.txs[:1]).raw()))

    def test_a_repeated_transaction(self):
        block = self.blocks.mine(self.blocks.pay(STRANGER.script), self.paid)
        self.assert_refused(
            substitute(block.raw(), Block(block.header, [*block.txs, self.paid]).raw()))

    def test_stripped_witnesses(self):
        block = self.blocks.mine(self.paid)
        strip = substitute(block.raw(), block.raw(witness=False))
        self.assert_refused(strip, "sig:abcd")
        self.new_datadir()
        daemon = self.once(self.peer(self.blocks, down=strip), SHOP.address)
        self.assertEqual(daemon.txids(), [self.paid.txid], "no witness is needed for an address")

    def test_a_forged_witness(self):
        other = self.blocks.pay(STRANGER.script)
        forged = Tx([Input(other.inputs[0].outpoint, witness=[b"signature"])], other.outputs)
        self.blocks.mine(other, self.paid)
        self.assert_refused(substitute(other.raw(), forged.raw()), f"sig:{b'signature'.hex()}")

    def test_bytes_after_the_last_transaction(self):
        block = self.blocks.mine(self.paid)
        self.assert_refused(substitute(block.raw(), block.raw() + b"\0"))
