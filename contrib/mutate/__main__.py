"""Breaks the engine in small ways, and lists those that no test notices."""
import argparse
import hashlib
import os
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .mutants import Mutant, Source
from .trial import Build, Run, seeds

ROOT = Path(__file__).resolve().parents[2]
LEDGER = ["ledger", "coins", "losers", "record", "telling", "unconfirmed", "pending", "windows"]
GUARDED = ["src/scan/*.c", "src/relay/*.c", "src/chain/*.c",
           *(f"src/watch/{name}.c" for name in LEDGER)]

# Without it, answers count although their question lacked a coin that was found since.
SAFEGUARD_FILE, SAFEGUARD = Path("src/scan/coverage.c"), "holds_found_coins"
SAFEGUARD_SEEDS, SAFEGUARD_PERCENT = 400, 10


def read(path: Path) -> Source:
    return Source(path, (ROOT / path).read_text(encoding="utf-8"))


def shuffled(mutants: Iterable[Mutant], seed: int) -> list[Mutant]:
    """A mutant's place depends on its own text alone, so an edit elsewhere keeps a sample."""
    def place(mutant: Mutant) -> bytes:
        line_start = mutant.source.rfind("\n", 0, mutant.start)
        text = f"{seed} {mutant.path} {mutant.verb} {mutant.source[line_start:mutant.end]}"
        earlier_twins = mutant.source.count(mutant.source[line_start:mutant.end], 0, line_start)
        return hashlib.sha256(f"{text} {earlier_twins}".encode()).digest()
    return sorted(mutants, key=place)


def calibrate(build: Build, runs: Iterable[Run]) -> None:
    distinct = list(dict.fromkeys(runs))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for run, result in zip(distinct, pool.map(build.calibrate, distinct)):
            if not result.passed:
                sys.exit(f"{result.output}mutate: `{run}` fails before any change")


def check_safeguard(build: Build) -> bool:
    run = seeds(1, SAFEGUARD_SEEDS, failures=SAFEGUARD_SEEDS)
    calibrate(build, [run])
    with build.compiled(read(SAFEGUARD_FILE).always_true(SAFEGUARD)) as scratch:
        if not scratch:
            sys.exit(f"mutate: {SAFEGUARD_FILE} does not compile without {SAFEGUARD}()")
        lines = build.run(run, scratch).output.splitlines()
    failed = sum(line.startswith("seed ") for line in lines)
    print(f"Without {SAFEGUARD}(), {failed} of {SAFEGUARD_SEEDS} seeds fail.")
    return 100 * failed >= SAFEGUARD_PERCENT * SAFEGUARD_SEEDS


def check_mutants(build: Build, mutants: list[Mutant], options: argparse.Namespace) -> bool:
    def survives(mutant: Mutant) -> bool | None:
        with build.compiled(mutant) as scratch:
            if not scratch:
                return None
            killer = build.killer(build.runs_for(mutant.path, options.seeds), scratch)
        if not killer or options.verbose:
            print(f"{mutant}: {f'killed by {killer}' if killer else 'SURVIVED'}", flush=True)
        return not killer

    paths = sorted({mutant.path for mutant in mutants})
    calibrate(build, (run for path in paths for run in build.runs_for(path, options.seeds)))
    outcomes: list[bool] = []
    with ThreadPoolExecutor(options.jobs) as pool:
        while mutants and (wanted := options.sample - len(outcomes)):
            outcomes += [it for it in pool.map(survives, mutants[:wanted]) if it is not None]
            mutants = mutants[wanted:]
    killed = outcomes.count(False)
    print(f"{killed} of {len(outcomes)} mutants were killed.")
    return bool(outcomes) and bool(100 * killed >= options.percent * len(outcomes))


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m contrib.mutate", description=__doc__,
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("places", nargs="*", metavar="FILE[:LINE]", default=GUARDED, help="what to change")
    add("--sample", type=positive, default=200, help="the most mutants to try")
    add("--seed", type=int, default=1, help="chooses the sample")
    add("--percent", type=int, default=90, help="exit 1 unless so many are killed")
    add("--seeds", type=positive, default=1000, help="simulated histories for each mutant")
    add("--safeguard", action="store_true",
        help=f"instead, remove the central safeguard: {SAFEGUARD_PERCENT}%% of seeds must fail")
    add("--build", type=Path, default=os.environ.get("SPVD_BUILD", ROOT / "build"),
        help="a configured build folder")
    add("-j", "--jobs", type=positive, default=os.cpu_count(), help="mutants at a time")
    add("-v", "--verbose", action="store_true", help="list the killed ones too")
    options = parser.parse_args()
    if not (options.build / "Makefile").exists():
        parser.error(f"{options.build} is not configured")
    mutants = []
    for place in options.places:
        pattern, _, line = place.partition(":")
        found = [mutant for path in sorted(ROOT.glob(os.path.relpath(ROOT / pattern, ROOT)))
                 for mutant in read(path.relative_to(ROOT)).mutants()
                 if line in ("", str(mutant.line))]
        if not found:
            parser.error(f"there is nothing to change in {place}")
        mutants += found
    build = Build(ROOT, options.build.resolve())
    if options.safeguard:
        return 0 if check_safeguard(build) else 1
    return 0 if check_mutants(build, shuffled(mutants, options.seed), options) else 1


sys.exit(main())
