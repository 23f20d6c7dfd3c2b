#!/usr/bin/env python3
"""Deliveries a second to each kind of receiver, for a backlog and for ten times that.

Each figure is a --once run that has only the backlog to deliver, less a run that has nothing. The
processor time includes that of hooks and apprise, but not that of the web server, which is here.
"""
import argparse
import contextlib
import resource
import shutil
import sqlite3

from common import Bench, check, report
from events_bench import EVENTS_A_PAYMENT, mine_history
from harness import SHOP
from testpeer import Peer, Regtest
from testpeer.server import Server

LINEAR = 1.5  # a delivery of the longer backlog may cost this many of the shorter


def children_cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


class WebServer(Server):
    """Accepts every POST, with as little work as Python can."""

    def __init__(self):
        self.posts = 0
        super().__init__()

    def serve(self, link):
        with link.makefile("rb") as stream:
            for line in stream:
                if line.startswith(b"Content-Length:"):
                    size = int(line.split()[1])
                elif line == b"\r\n":
                    stream.read(size)
                    self.posts += 1
                    link.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")


class Log:
    """A data folder with that many events."""

    def __init__(self, bench, events):
        chain = Regtest()
        chain.fund()
        mine_history(chain, events // EVENTS_A_PAYMENT)
        self.bench, self.peer = bench, bench.own(Peer(chain))
        self.run()
        self.idle = min((self.run() for _ in range(3)), key=lambda usage: usage.wall)

    def run(self, *options):
        """GNU time counts in hundredths of a second, which is too coarse here."""
        before = children_cpu()
        used = self.bench.once([self.peer], "--source", "blocks", SHOP.address, *options)
        return used._replace(cpu=children_cpu() - before)

    def sql(self, text, *values):
        path = self.bench.datadir / "regtest/spvd.db"
        with contextlib.closing(sqlite3.connect(path)) as database, database:
            return database.execute(text, values).fetchall()

    def deliver(self, name, backlog, *options):
        """Wall and processor seconds for each event. The run itself adds the last, `synced`."""
        if name == "events_file":
            self.run(*options)
            (name,), = self.sql("SELECT name FROM receivers WHERE name GLOB 'events_file/*'")
            options[-1].write_text("")
        self.sql("REPLACE INTO receivers (name, position) SELECT ?, max(id) + 1 - ? FROM events",
                 name, backlog)
        used = self.run(*options)
        check(self.sql("SELECT position FROM receivers WHERE name = ?", name)
              == self.sql("SELECT max(id) FROM events"), f"{name} has not come to the end")
        return [max(spent - idle, 1e-3) / backlog
                for spent, idle in ((used.wall, self.idle.wall), (used.cpu, self.idle.cpu))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100_000, help="events in the log (100,000)")
    size = parser.parse_args().size
    with Bench() as bench:
        log, server = Log(bench, size), bench.own(WebServer())
        webhook = ["--webhook", f"http://{server.endpoint}/",
                   "--webhook-secret-file", bench.file(["whsec_c2VjcmV0"])]
        kinds = [("stdout", "stdout", size, []),
                 ("events file", "events_file", size, ["--events-file", bench.dir / "log"]),
                 ("signed webhook", "webhook", size // 5, webhook),
                 ("hook `true`", "hook", size // 50, ["--hook", "true"]),
                 ("passed over by --notify", "hook", size, ["--hook", "false", "--notify", "seen"])]
        if shutil.which("apprise"):
            kinds.append(("alert", "alert", 10,
                          ["--alert", f"json://{server.endpoint}/", "--notify", "all"]))
        for title, name, most, options in kinds:
            few, many = (log.deliver(name, count, *options) for count in (most // 10, most))
            report(f"{title}: {most // 10:,} waiting", 1 / few[0], "a second")
            report(f"{title}: {most:,} waiting", 1 / many[0], "a second")
            report("  processor time for each", many[1] * 1e6, "us")
            report("  that, against the shorter backlog", many[1] / few[1], "times", at_most=LINEAR)
        check(server.posts >= size // 5 + size // 50, f"the web server got {server.posts} posts")


if __name__ == "__main__":
    main()
