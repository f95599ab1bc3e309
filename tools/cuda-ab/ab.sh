#!/bin/sh
# Builds cuda-ab if it is out of date, then runs `cuda-ab run` with the same arguments.
set -eu
top=$(dirname "$(readlink -f "$0")")/../..

# Standard output is the run's alone.
if ! make -s -C "$top" -j"$(nproc)" >&2; then
    echo "ab.sh: the build failed. 'make setup' installs what it needs." >&2
    echo "STATUS FAIL"
    exit 2
fi
exec "$top/build/cuda-ab" run "$@"
