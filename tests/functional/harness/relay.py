"""A relay in front of a node, and rewrites for its `up` and `down` or a test peer's."""
import os
import socket
import threading
import time

from testpeer import wire
from testpeer.server import MessageServer, Server, hang_up, in_background, unchanged

from .environment import PATIENCE, wait_for


class Relay(MessageServer):
    """Records what passes between the daemon and a node, and may change or delay it."""

    def __init__(self, node, up=unchanged, down=unchanged):
        self.chain = node
        super().__init__(node.network, up, down)

    def serve(self, link):
        with socket.create_connection(("127.0.0.1", self.chain.port)) as upstream:
            upstream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            in_background(lambda: self._pass_up(link, upstream))
            with upstream.makefile("rb") as stream:
                for message in wire.read_messages(stream):
                    self.tell(link, message)

    def _pass_up(self, link, upstream):
        try:
            with link.makefile("rb") as stream:
                for message in wire.read_messages(stream):
                    self.heard.append(message)
                    for rewritten in self.up(message):
                        upstream.sendall(wire.frame(self.network, rewritten))
        finally:
            hang_up(upstream)


def drop(*commands):
    return lambda message: [] if message.command in commands else [message]


def delay(seconds, *commands):
    """Pauses before each such message, and so before all that follow it."""
    def rewrite(message):
        if message.command in commands:
            time.sleep(seconds)
        return [message]
    return rewrite


def substitute(old, new):
    """Replaces bytes wherever they turn up in a payload."""
    return lambda message: [message._replace(payload=message.payload.replace(old, new))]


def wait_until_quiet(peer):
    """Waits until the daemon has read all that a test peer sent, and asks it nothing more."""
    def requests():
        return sum(message.command not in ("ping", "pong") for message in list(peer.heard))

    def round_trip():
        for session in list(peer.sessions):
            session.ping(nonce := os.urandom(8))
            wait_for(lambda: nonce in peer.payloads("pong") or session not in peer.sessions,
                     "a pong")

    def quiet():
        before = requests()
        round_trip()
        round_trip()  # the first pong may overtake what the daemon does about the same read
        return requests() == before
    wait_for(quiet, "the daemon to fall quiet")


class Gate:
    """Holds up the connection at the first message for which `holds` is true, until open()."""

    def __init__(self, holds):
        self._holds = holds
        self._reached = threading.Event()
        self._opened = threading.Event()

    def __call__(self, message):
        if self._holds(message):
            self._reached.set()
            self._opened.wait(PATIENCE)
        return [message]

    def wait(self):
        assert self._reached.wait(PATIENCE), "no message reached the gate"

    def open(self):
        self._opened.set()


class Wire(Server):
    """Passes bare bytes to and from a node, so encrypted ones too.

    `down(offset, data)` gives the pieces to send in place of the node's; `carried` has all.
    """

    def __init__(self, node, down=lambda offset, data: [data]):
        self.chain, self.down, self.carried = node, down, bytearray()
        super().__init__()

    def serve(self, link):
        with socket.create_connection(("127.0.0.1", self.chain.port)) as upstream:
            in_background(lambda: self._copy(link, upstream, lambda offset, data: [data]))
            self._copy(upstream, link, self.down)

    def _copy(self, source, sink, rewrite):
        offset = 0
        try:
            while data := source.recv(1 << 16):
                self.carried += data
                for piece in rewrite(offset, data):
                    sink.sendall(piece)
                offset += len(data)
        finally:
            hang_up(sink)
