#!/bin/sh
# python.sh VERSION FOLDER: print the path of a Python of that version, such as 3.13.
# Where the machine has none, a conda client installs one in the folder.
set -eu
version=$1
own="$2/python-$version"

for python in "python$version" "$(pyenv prefix "$version" 2>/dev/null || true)/bin/python$version" \
    "$(uv python find "$version" 2>/dev/null || true)" "$own/bin/python"; do
    if "$python" -c 'import ensurepip, sys; print(sys.executable)' 2>/dev/null; then
        exit
    fi
done

for client in micromamba mamba conda; do
    if command -v "$client" >/dev/null; then
        mkdir -p "$2"
        own="$(cd "$2" && pwd)/python-$version"
        "$client" create --yes --quiet --prefix "$own" --channel conda-forge "python=$version" >&2
        echo "$own/bin/python"
        exit
    fi
done

echo "Python $version is needed: put python$version on the PATH, or install pyenv, uv or micromamba." >&2
exit 1
