"""One run of spvd, with what it prints."""
import json
import re
import signal
import subprocess
import threading

from .environment import PATIENCE, wait_for

_SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|SUMMARY): \w*Sanitizer|: runtime error: ")


def check_health(status, stderr):
    """Fails on a sanitizer's report, or on a death by any signal but those that tests send."""
    if report := _SANITIZER_REPORT.search(stderr):
        excerpt = stderr[max(report.start() - 200, 0):][:8000]
        raise AssertionError(f"a sanitizer reports:\n{excerpt}")
    if status < 0 and -status not in (signal.SIGKILL, signal.SIGTERM):
        raise AssertionError(f"died of {signal.Signals(-status).name}:\n{stderr[-2000:]}")


class Daemon:
    def __init__(self, command, **popen):
        """`popen` goes to subprocess.Popen. Given its own `stdout`, no events are collected."""
        self.lines = []  # of stdout
        self.events = []  # those lines that are JSON objects
        self._diagnostics = []
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen([str(word) for word in command], **{**pipes, **popen})
        self._readers = [self._follow(self.process.stdout, self._on_output),
                         self._follow(self.process.stderr, self._diagnostics.append)]

    @property
    def stderr(self):
        return "".join(self._diagnostics)

    def find(self, event, tx=None, **fields):
        """The events so far of that name, about that transaction, with those fields."""
        wanted = {"event": event, **fields, **({"txid": tx.txid} if tx else {})}
        return [found for found in list(self.events) if wanted.items() <= found.items()]

    def txids(self, event="confirmed"):
        return sorted(found["txid"] for found in self.find(event))

    def story(self, tx):
        """The names of the transaction's events so far."""
        return [found["event"] for found in list(self.events) if found.get("txid") == tx.txid]

    def warnings(self):
        return [found["code"] for found in self.find("warning")]

    def wait(self, event, tx=None, count=1, **fields):
        """Waits until find() has `count` events, and returns the last of those."""
        what = f"`{event}` {tx.txid if tx else ''} {fields or ''}"
        self.wait_until(lambda: len(self.find(event, tx, **fields)) >= count, what)
        return self.find(event, tx, **fields)[count - 1]

    def wait_until(self, condition, what):
        """Like wait_for(), but fails at once if the daemon ends."""
        def holds():
            ended = self.process.poll() is not None and self.finish() is not None
            result = condition()
            assert result or not ended, f"spvd ended with {self.process.returncode} before {what}"
            return result
        try:
            return wait_for(holds, what)
        except AssertionError as failure:
            raise AssertionError(f"{failure}\n{self.summary()}") from None

    def summary(self):
        keys = ("id", "event", "txid", "height", "code", "message")
        rows = [" ".join(f"{event[key]!s:.100}" for key in keys if key in event)
                for event in self.events[-8:]]
        return "\n".join(["last events:", *rows, "stderr ends:", self.stderr[-1500:]])

    def finish(self):
        """Waits for it to end by itself, and returns its exit status."""
        try:
            status = self.process.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            self.process.kill()
            raise AssertionError(f"spvd did not end\n{self.summary()}") from None
        for reader in filter(None, self._readers):
            reader.join(5)  # a hook that it left behind may hold the pipe open
        return status

    def stop(self):
        self.process.terminate()
        status = self.finish()
        assert status == 0, f"exit status {status} after SIGTERM\n{self.summary()}"

    def kill(self):
        self.process.kill()
        self.finish()

    def close(self):
        """Ends it gently, so that leaks are looked for, and checks how it fared."""
        self.process.terminate()
        check_health(self.finish(), self.stderr)

    def _on_output(self, line):
        self.lines.append(line)
        if line.startswith("{") and line.endswith("\n"):
            self.events.append(json.loads(line))

    @staticmethod
    def _follow(pipe, on_line):
        def read():
            with pipe:
                for line in pipe:
                    on_line(line.decode(errors="replace"))
        if pipe is None:
            return None
        reader = threading.Thread(target=read, daemon=True)
        reader.start()
        return reader
