"""Builds the tests with one file changed, and runs them. The build folder is only read."""
import math
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .mutants import Mutant

SIMULATOR, DAEMON = "test-sim", "spvd"
# The functional tests that concern each layer. They need no real node.
_FUNCTIONAL = {
    "scan": ("test_bloom.", "test_compact_filters.", "test_long_scans.", "test_obstruction.Costs.",
             "test_proofs.", "test_public_chains.LargeDownloads.", "test_quorum.", "test_rechecks.",
             "test_refused_start.", "test_sources.", "test_strangers."),
    "relay": ("test_listening.", "test_mempool.", "test_obstruction.Costs."),
    "watch": ("test_events.", "test_mempool.", "test_reorgs."),
    "chain": ("test_headers.", "test_reorgs."),
}
_PATIENCE_SECONDS = 60
_FIRST_SEEDS = 15  # these kill most mutants, sooner than a layer's unit tests do
_FIRST_CPU_LIMIT = 3600
_MEMORY_KIB = 2 << 20


@dataclass(frozen=True)
class Run:
    program: str
    arguments: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " ".join([self.program, *self.arguments])


def seeds(first: int, last: int, failures: int = 1) -> Run:
    return Run(SIMULATOR, ("--failures", str(failures), str(first), str(last)))


@dataclass(frozen=True)
class Result:
    passed: bool
    output: str
    cpu_seconds: float


def _reap(pid: int, cpu_limit: int) -> tuple[int, float]:
    """Returns its status and CPU time. Each child has a `ulimit` of its own, so they are summed."""
    try:
        while not (ended := os.wait4(pid, os.WNOHANG))[0]:
            ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
            if sum(map(int, ticks)) > cpu_limit * os.sysconf("SC_CLK_TCK"):
                os.killpg(pid, signal.SIGKILL)
            time.sleep(0.05)
    except KeyboardInterrupt:
        os.killpg(pid, signal.SIGKILL)
        raise
    return ended[1], ended[2].ru_utime + ended[2].ru_stime


class Build:
    def __init__(self, root: Path, folder: Path) -> None:
        """Brings the tests in that configured folder up to date."""
        self._root, self._folder = root, folder
        self._cpu_limits: dict[Run, int] = {}
        self._tests = self._expand("$(filter $(check_PROGRAMS),$(TESTS))").split()
        self._compile = self._expand("$(COMPILE)")
        self._environment = self._expand("$(AM_TESTS_ENVIRONMENT)")
        # The changed object comes before the libraries, so the linker leaves their copy alone.
        self._links = {test: self._expand(
            "$(CC) $(AM_CFLAGS) $(CFLAGS) $(or $(@_LDFLAGS),$(AM_LDFLAGS)) $(LDFLAGS) -s "
            "-fsanitize=leak $(@_OBJECTS) $$objects $(@_LDADD) $(LIBS)"
            .replace("@", test.replace("-", "_"))) for test in [*self._tests, DAEMON]}
        subprocess.run(["make", "-s", f"-j{os.cpu_count()}", *self._links, "spv-cli"], cwd=folder,
                       check=True)

    def runs_for(self, path: Path, seed_count: int) -> list[Run]:
        """The likeliest and cheapest first."""
        layer = path.parent.name
        library = f"lib{layer}.a"
        own, others = [], []
        for test in self._tests:
            layers = self._layers(test)
            if test != SIMULATOR and layers[:1] == [library]:
                own.append(Run(test))
            elif test != SIMULATOR and library in layers:
                others.append(Run(test))
        half = seed_count // 2
        return [seeds(1, _FIRST_SEEDS), *own, seeds(1, half + 1),
                seeds(half + 1, seed_count), *others, Run(DAEMON, _FUNCTIONAL.get(layer, ()))]

    def calibrate(self, run: Run) -> Result:
        """Runs it on the unchanged code, which sets how long a mutant may take."""
        with tempfile.TemporaryDirectory(prefix="mutant-") as scratch:
            result = self.run(run, Path(scratch))
        self._cpu_limits[run] = math.ceil(3 * result.cpu_seconds) + 2
        return result

    @contextmanager
    def compiled(self, mutant: Mutant) -> Iterator[Path | None]:
        """A folder to pass to run(), or None if the mutant does not compile."""
        with tempfile.TemporaryDirectory(prefix="mutant-") as scratch:
            source = Path(scratch, "mutant.c")
            source.write_text(mutant.apply(), encoding="utf-8")
            words = ["-w", "-g0", "-O1", "-iquote", str(self._root / mutant.path.parent),
                     "-c", str(source), "-o", str(source.with_suffix(".o"))]
            done = subprocess.run(f"{self._compile} {shlex.join(words)}", shell=True,
                                  cwd=self._folder, capture_output=True,
                                  env={**os.environ, "CCACHE_DISABLE": "1"})
            yield Path(scratch) if done.returncode == 0 else None

    def killer(self, runs: list[Run], scratch: Path) -> Run | None:
        """The first that fails. Functional tests run on real time, so they must fail twice."""
        for run in runs:
            result = self.run(run, scratch)
            if not result.passed and run.program == DAEMON:
                failed = re.findall(r"^FAIL +(\S+)", result.output, re.MULTILINE)
                run = Run(DAEMON, tuple(failed[:1]) or run.arguments)
                result = self.run(run, scratch)
            if not result.passed:
                return run
        return None

    def run(self, run: Run, scratch: Path) -> Result:
        program = scratch / run.program
        if not program.exists():
            objects = " ".join(str(path) for path in scratch.glob("*.o"))
            subprocess.run(f"{self._links[run.program]} -o {shlex.quote(str(program))}", shell=True,
                           cwd=self._folder, env={**os.environ, "objects": objects}, check=True)
        # The limit is on CPU time, so that a busy machine kills no mutant.
        limit = self._cpu_limits.get(run, _FIRST_CPU_LIMIT)
        limits = f"ulimit -c 0 -d {_MEMORY_KIB} -t {limit};"
        command = f"{limits} {self._environment} exec {self._command(run, scratch)}"
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            process = subprocess.Popen(["bash", "-c", command], cwd=scratch, stdout=output,
                                       stderr=output, start_new_session=True,
                                       env={**os.environ, "TMPDIR": str(scratch)})
            process.returncode, cpu_seconds = _reap(process.pid, limit)
            output.seek(0)
            return Result(process.returncode == 0, output.read(), cpu_seconds)

    def _command(self, run: Run, scratch: Path) -> str:
        if run.program != DAEMON:
            return shlex.join([str(scratch / run.program), *run.arguments])
        shutil.copy(self._folder / "spv-cli", scratch)
        return shlex.join([
            "env", f"SPVD_BUILD={scratch}", f"SPVD_TEST_PATIENCE={_PATIENCE_SECONDS}",
            sys.executable, str(self._root / "tests/functional/run.py"), "-x", *run.arguments])

    def _layers(self, test: str) -> list[str]:
        words = self._links[test].split()
        return [word for word in words if word.endswith(".a") and word != "libunit.a"]

    def _expand(self, text: str) -> str:
        rule = f"--eval=expand: ; @: $(info {text})"
        return subprocess.run(["make", "-s", "--no-print-directory", rule, "expand"],
                              cwd=self._folder, check=True, stdout=subprocess.PIPE,
                              text=True).stdout.splitlines()[-1]
