"""A relay that makes a node seem far away."""
import math
import queue
import socket
import time

from testpeer import wire
from testpeer.server import PlainServer, hang_up, in_background


class DistantPeer(PlainServer):
    """Each message takes half of the round trip to cross, however many others are on their way.
    Answers also queue for a line of `bytes_per_second`, which a value of 0 stalls.

    `asked` and `answered` hold (time, message), by the times at the daemon's end.
    """

    def __init__(self, node, round_trip, bytes_per_second=math.inf):
        self.chain, self._one_way = node, round_trip / 2
        self.bytes_per_second = bytes_per_second
        self.asked, self.answered = [], []
        super().__init__()

    def serve(self, link):
        with socket.create_connection(("127.0.0.1", self.chain.port)) as upstream:
            upstream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            in_background(lambda: self._carry(link, upstream, self.asked, 0))
            self._carry(upstream, link, self.answered, self._one_way)

    def _carry(self, source, sink, log, log_delay):
        on_the_way = queue.SimpleQueue()

        def take_in():
            free = 0
            try:
                with source.makefile("rb") as stream:
                    for message in wire.read_messages(stream):
                        now = time.monotonic()
                        speed = self.bytes_per_second if log is self.answered else math.inf
                        if speed:
                            free = max(free, now) + (24 + len(message.payload)) / speed
                            log.append((free + log_delay, message))
                            on_the_way.put((free + self._one_way, message))
            finally:
                on_the_way.put(None)

        in_background(take_in)
        try:
            for due, message in iter(on_the_way.get, None):
                if (early := due - time.monotonic()) > 0:
                    time.sleep(early)
                sink.sendall(wire.frame(self.chain.network, message))
        finally:
            hang_up(sink)
