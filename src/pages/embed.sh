#!/bin/sh
# Usage: embed.sh FOLDER
# Prints the C source of WEB_FILES: the files in FOLDER's subfolders, each with a NUL after it.
set -eu
cd "$1"

echo '#include "pages/files.h"'
count=0 rows=
for path in */*.html */*.css */*.js */*.svg; do
    case $path in
    *.html) type='text/html; charset=utf-8' ;;
    *.css) type='text/css; charset=utf-8' ;;
    *.js) type='text/javascript; charset=utf-8' ;;
    *.svg) type='image/svg+xml' ;;
    esac
    name=file$((count += 1))
    bytes=$(od -An -v -tu1 "$path")
    echo "static const uint8_t ${name}[] = {"
    echo "$bytes" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
    rows="$rows{\"$path\", \"$type\", {$name, sizeof $name - 1}}, "
done
echo "const struct page_file WEB_FILES[] = {$rows{0}};"
