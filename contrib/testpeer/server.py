"""Loopback servers that speak in Bitcoin messages, with a thread for each connection."""
import contextlib
import socket
import threading
from collections.abc import Callable, Iterable

from . import wire
from .bloom import Bloom
from .wire import Message

# Stands between the two ends: gives the messages to pass on in place of one. It may sleep.
Rewrite = Callable[[Message], Iterable[Message]]

HELD_PORTS = 256
_port_holders: list[socket.socket] = []


def free_port() -> int:
    """A port that refuses connections until a server takes it with SO_REUSEADDR.

    The latest stay bound here, or the kernel could give one to another program meanwhile.
    """
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    _port_holders.append(holder)
    if len(_port_holders) > HELD_PORTS:
        _port_holders.pop(0).close()
    return int(holder.getsockname()[1])


def unchanged(message: Message) -> list[Message]:
    return [message]


def in_background(task: Callable[[], object]) -> None:
    """Runs a task that ends when its socket does."""
    def run() -> None:
        with contextlib.suppress(OSError):
            task()
    threading.Thread(target=run, daemon=True).start()


def hang_up(link: socket.socket) -> None:
    with contextlib.suppress(OSError):
        link.shutdown(socket.SHUT_RDWR)


class Server:
    """Listens at once, so a subclass calls __init__ last."""

    def __init__(self, port: int = 0, host: str = "127.0.0.1") -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._listener = socket.create_server((host, port), family=family)
        self.port: int = self._listener.getsockname()[1]
        self.endpoint = f"[{host}]:{self.port}" if ":" in host else f"{host}:{self.port}"
        self.links: list[socket.socket] = []  # those that are open
        self.connections = 0  # ever admitted
        self.turned_away = 0
        self.refusing = False  # hang up on each new connection, but keep the port
        in_background(self._accept)

    def admits(self, link: socket.socket) -> bool:
        return True

    def serve(self, link: socket.socket) -> None:
        raise NotImplementedError

    def drop_connections(self) -> None:
        for link in list(self.links):
            hang_up(link)

    def go_down(self) -> None:
        self.refusing = True
        self.drop_connections()

    def come_back(self) -> None:
        self.refusing = False

    def stop(self) -> None:
        hang_up(self._listener)
        self._listener.close()
        self.go_down()

    def _accept(self) -> None:
        link, _ = self._listener.accept()
        in_background(self._accept)
        if not self.refusing and not self.admits(link):
            self.turned_away += 1
            link.close()
            return
        self.links.append(link)
        self.connections += 1
        try:
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if not self.refusing:
                self.serve(link)
        finally:
            self.links.remove(link)
            hang_up(link)
            link.close()


class PlainServer(Server):
    """Like any node without BIP324, it hangs up on an encrypted opening."""

    def admits(self, link: socket.socket) -> bool:
        with contextlib.suppress(OSError):
            return link.recv(4, socket.MSG_PEEK | socket.MSG_WAITALL) in wire.MAGIC.values()
        return False


class MessageServer(PlainServer):
    """`up` rewrites what the client sends and `down` what it gets; both can be set at any time."""

    def __init__(self, network: str, up: Rewrite, down: Rewrite, port: int = 0,
                 host: str = "127.0.0.1") -> None:
        self.network = network
        self.up = up
        self.down = down
        self.heard: list[Message] = []  # from the client, before `up`
        self.told: list[Message] = []  # to the client, before `down`
        self._writing = threading.Lock()
        super().__init__(port, host)

    def tell(self, link: socket.socket, *messages: Message) -> None:
        """Sends them back to back, through `down`."""
        self.told += messages
        frames = [wire.frame(self.network, new) for old in messages for new in self.down(old)]
        with self._writing:
            link.sendall(b"".join(frames))

    def inject(self, *messages: Message | bytes) -> None:
        """Sends messages, or bare bytes, on every connection and past `down`."""
        data = b"".join(m if isinstance(m, bytes) else wire.frame(self.network, m)
                        for m in messages)
        for link in list(self.links):
            with self._writing, contextlib.suppress(OSError):
                link.sendall(data)

    def payloads(self, command: str) -> list[bytes]:
        """Of each such message from the client so far."""
        return [message.payload for message in list(self.heard) if message.command == command]

    def requested(self, kind: int) -> list[bytes]:
        """The hashes asked for with that inventory type, with or without witnesses."""
        return [digest for payload in self.payloads("getdata")
                for asked, digest in wire.parse_inventory(payload)
                if asked & ~wire.INV_WITNESS == kind]

    def filters_loaded(self) -> list[Bloom]:
        return [Bloom.parse(payload) for payload in self.payloads("filterload")]
