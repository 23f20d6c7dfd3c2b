"""contrib/make_tables.py, against a real node."""
import json
import subprocess
import sys

from harness import Case
from harness.environment import ROOT, wait_for

ONION = "a" * 55 + "d.onion"
# The node knows no peers, so the client answers with these. Nothing dials them.
PEERS = [{"address": host, "port": 8333, "services": services, "time": time}
         for host, services, time in [
             ("1.2.3.4", 9, 3), ("1.2.9.9", 0x49, 1),  # one group: filters come before age
             ("5.6.7.8", 9, 1), ("5.6.0.1", 9, 2),  # one group: the later one
             ("9.9.9.9", 0x408, 1), ("10.0.0.1", 9, 1), ("x.b32.i2p", 9, 1),  # of no use
             ("2a01::1", 9, 1), (ONION, 9, 1)]]
CLIENT = """
import base64, http.client, json, sys
port, peers, method, *words = sys.argv[1:]
link = http.client.HTTPConnection("127.0.0.1", int(port))
params = [int(word) if len(word) < 64 else word for word in words]
link.request("POST", "/", json.dumps({"id": 0, "method": method, "params": params}),
             {"Authorization": "Basic " + base64.b64encode(b"test:test").decode()})
result = json.load(link.getresponse())["result"]
print(peers if method == "getnodeaddresses" else
      result if isinstance(result, str) else json.dumps(result))
"""
READER = r"""
#include "regtest.h"
#include <stdio.h>
int main(void)
{
    const struct network n = {REGTEST_TABLES};
    printf("%u %s %s\n", n.pinned_height, n.pinned_hash, n.minimum_work);
    for (const struct checkpoint *c = n.checkpoints; c < n.checkpoints + n.checkpoint_count; c++)
        printf("%u %u %s %s\n", c->height, c->time, c->hash, c->work);
    for (size_t i = 0; i < n.filter_checkpoint_count; i++)
        printf("%u %s\n", n.filter_checkpoints[i].height, n.filter_checkpoints[i].header);
    for (const struct fixed_seed *s = n.fixed_seeds; s < n.fixed_seeds + n.fixed_seed_count; s++)
        printf("%s %u %d\n", s->host, s->port, s->serves_filters);
}
"""


class Tables(Case):
    def make_tables(self, node, depth):
        return subprocess.run(
            [sys.executable, ROOT / "contrib/make_tables.py", "--folder", self.dir, "--depth",
             str(depth), sys.executable, "-c", CLIENT, str(node._rpc_port), json.dumps(PEERS)],
            capture_output=True, text=True)

    def test_the_tables_compile_and_hold_what_the_node_knows(self):
        node = self.node()
        ids = [node.at(height).id for height in range(node.height + 1)]
        ids += node.rpc("generatetodescriptor", 2030 - node.height, "raw(51)")
        wait_for(lambda: all(index["best_block_height"] == 2030
                             for index in node.rpc("getindexinfo").values()), "the filter index")
        made = self.make_tables(node, 10)
        self.assertEqual(made.returncode, 0, made.stderr)

        reader = self.dir / "reader"
        subprocess.run(["cc", "-Wall", "-Werror", "-I", ROOT / "include", "-o", reader,
                        self.file("reader.c", [READER])], check=True)
        self.assertEqual(subprocess.check_output([reader], text=True).splitlines(), [
            f"2020 {ids[2020]} {2 * 2021:x}",
            *(f"{height} {node.rpc('getblockheader', ids[height])['time']} {ids[height]} "
              f"{2 * (height + 1):x}" for height in (0, 2016)),
            f"2000 {node.rpc('getblockfilter', ids[2000])['header']}",
            "1.2.9.9 8333 1", "5.6.0.1 8333 0", "2a01::1 8333 0", f"{ONION} 8333 0"])

    def test_a_node_with_too_few_blocks_changes_nothing(self):
        made = self.make_tables(self.node(), 2016)
        self.assertEqual(made.returncode, 1)
        self.assertIn("not synced", made.stderr)
        self.assertFalse((self.dir / "regtest.h").exists())
