#!/bin/sh
# Prints the path of an nvcc that suits this machine, or nothing.
# With --major, prints the newest CUDA version that its driver and cards can run.
set -eu

newest_major() {
    driver=$(cat "${CUDA_AB_SYSROOT:-}/sys/module/nvidia/version" 2>/dev/null) || driver=
    if [ -z "$driver" ]; then
        echo 99
    elif [ "${driver%%.*}" -lt 525 ]; then
        echo 11
    elif [ "${driver%%.*}" -lt 580 ] || has_card_before_turing; then
        echo 12
    else
        echo 13
    fi
}

# CUDA 13 dropped everything below compute capability 7.5.
has_card_before_turing() {
    nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
        grep -qE '^([1-6]\.|7\.[0-2])'
}

limit=$(newest_major)
if [ "${1:-}" = --major ]; then
    echo "$limit"
    exit
fi
for nvcc in "$(command -v nvcc || true)" "${CUDA_HOME:-/usr/local/cuda}/bin/nvcc" \
    /usr/local/cuda-*/bin/nvcc /usr/bin/nvcc \
    "${XDG_DATA_HOME:-$HOME/.local/share}/cuda-ab/cuda/bin/nvcc" \
    /usr/local/share/cuda-ab/cuda/bin/nvcc; do
    [ -x "$nvcc" ] || continue
    major=$("$nvcc" --version | sed -n 's/.*release \([0-9]*\)\..*/\1/p')
    if [ "${major:-0}" -ge 12 ] && [ "$major" -le "$limit" ]; then
        echo "$nvcc"
        exit
    fi
done
