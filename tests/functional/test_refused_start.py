"""After `auto` has refused a large download, its advice works in the same data folder."""
from harness import Case
from harness.histories import key_hash_script
from test_public_chains import OMNI, recent_chain
from testpeer import Service, address, wire


class LaterStart(Case):
    def setUp(self):
        super().setUp()
        self.blocks = recent_chain()
        self.plain = self.peer(self.blocks, services=Service.NETWORK | Service.WITNESS)

    def assert_refused(self, *args):
        self.assertIn("GB", self.once(self.plain, *args, status=2).stderr)

    def test_a_later_height_gives_what_a_new_folder_would(self):
        item = f"prefix:{b'=:'.hex()}"
        expected = self.once(self.plain, "--since", 830_000, OMNI, item).txids()
        self.assertTrue(expected)
        self.new_datadir()
        self.assert_refused(OMNI, item)
        self.assertEqual(self.once(self.plain, "--since", 830_000, OMNI, item).txids(), expected)
        self.assertEqual(set(self.plain.requested(wire.INV_BLOCK)), {self.blocks.tip.hash})

    def test_a_later_date(self):
        self.assert_refused("--since", "2023-12-25", OMNI)
        daemon = self.once(self.plain, "--since", "2024-06-01", OMNI)
        self.assertEqual(daemon.wait("synced")["height"], 830_000)

    def test_a_start_that_is_still_too_early_can_move_again_and_warns(self):
        item = address(key_hash_script(1), "main")
        self.assert_refused(item)
        self.assert_refused("--since", 823_000, item)
        daemon = self.once(self.plain, "--since", 830_000, item)
        self.assertIn("earlier_coins_unknown", daemon.warnings())

    def test_the_start_stays_without_a_new_since(self):
        self.assert_refused(OMNI)
        self.assert_refused(OMNI)
