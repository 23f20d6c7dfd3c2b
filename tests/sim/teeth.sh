#!/usr/bin/env bash
# Shows that the simulator has teeth. In a scratch copy of the sources it removes one safeguard at
# a time, and the seeds that passed before must then fail.
#
#   tests/sim/teeth.sh [SEEDS]
set -euo pipefail

seeds=${1:-1000}
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

die() {
    echo "teeth: $*" >&2
    exit 1
}

quietly() {
    "$@" >step.log 2>&1 || {
        cat step.log >&2
        die "'$*' failed"
    }
}

# without WHAT FILE SED-SCRIPT
without() {
    cp "$2" original.c
    sed "$3" original.c >"$2"
    if cmp -s original.c "$2"; then
        die "the edit that removes $1 no longer applies to $2"
    fi
    quietly make test-sim
    if ./test-sim 1 "$seeds" >seeds.log; then
        die "$seeds seeds pass without $1"
    fi
    echo "Without $1:"
    grep -m 1 '^seed ' seeds.log || die "the simulator failed, but named no seed"
    tail -n 1 seeds.log
    cp original.c "$2"
}

cd "$root"
cp -R configure.ac Makefile.am contrib doc include src tests "$scratch"
cd "$scratch"
quietly autoreconf -i
quietly ./configure
quietly make test-sim
echo "With every safeguard:"
./test-sim 1 "$seeds" || die "the simulator fails before any edit"

without "asking again for new coins" src/scan/lane.c \
    's/if (run->spoilt || coin->serial < run->coverage.outpoints)/if (true)/'
without "the undo on a reorg" src/scan/scanner.c '/^ *ledger_undo(/d'
without "the quorum" src/engine/engine.c 's/\.quorum = quorum,/.quorum = 1,/'
