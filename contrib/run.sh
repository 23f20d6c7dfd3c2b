#!/bin/bash
# Usage: contrib/run.sh [ARGS...]
# Installs what is missing, builds, and runs spvd ARGS. With no ARGS, shows an offline demonstration.
# With --demo alone, that goes on running, with its dashboard and checkout.
set -euo pipefail
# shellcheck source=contrib/setup.bash
source "$(dirname "$(realpath "$0")")/setup.bash"

if (($#)) && [[ $* != --demo ]]; then
    install_build_packages
    build_in "$root/build"
    exec "$root/build/spvd" "$@"
fi

install_build_packages python3
build_in "$root/build"
exec python3 "$root/contrib/demo.py" "$root/build" ${1:+--stay}
