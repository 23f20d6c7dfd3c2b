"""A daemon with all its listeners, for the tests of the API."""
import itertools
import json

from harness import MARK, Case, free_port
from receivers import Api

MAX_CLIENTS = 256
STATUS_CALL = b'{"jsonrpc":"2.0","id":1,"method":"status"}'


def streamed(response, count):
    data = (json.loads(line[5:]) for line in response if line.startswith(b"data:"))
    return list(itertools.islice(data, count))


class Served(Case):
    def setUp(self):
        super().setUp()
        self.blocks, self.port, self.public_port = self.chain(), free_port(), free_port()
        self.server = self.peer(self.blocks)
        self.restart()

    def restart(self, *args):
        self.daemon = self.live(self.server, "--http", f"127.0.0.1:{self.port}",
                                "--checkout", f"127.0.0.1:{self.public_port}", MARK.address, *args)
        self.folder = self.datadir / "regtest"
        self.token = (self.folder / "token").read_text()
        self.local, self.stranger = Api(self.folder / "spvd.sock"), Api(self.port)
        self.remote, self.public = Api(self.port, self.token), Api(self.public_port)

    def watched(self):
        return {row["watch"]: row.get("label") for row in self.local.call("list")["result"]}

    def granted(self, scope):
        """A client with a new token, whose name is its scope."""
        return Api(self.port, self.cli("grant", scope, "--scope", scope)["token"])
