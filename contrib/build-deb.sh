#!/bin/bash
# Usage: contrib/build-deb.sh
# Installs what is missing, builds a Debian package of this tree in build/, and prints its path.
set -euo pipefail
# shellcheck source=contrib/setup.bash
source "$(dirname "$(realpath "$0")")/setup.bash"

install_build_packages build-essential debhelper
configure_in "$root/build"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
{
    make -s -C "$root/build" distdir distdir="$work/spvd"
    cd "$work/spvd"
    cp -R contrib/debian debian
    dpkg-buildpackage --build=binary --no-sign
} >&2

package=$(basename "$work"/spvd_*.deb)
mv "$work/$package" "$root/build/"
echo "$root/build/$package"
