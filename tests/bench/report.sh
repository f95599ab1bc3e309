#!/usr/bin/env bash
# The fleet report's time and memory at two sizes, and the time to open its page.
# Usage: [GPUS=N] tests/bench/report.sh BUILD. The runs take 2 GB of disk for each GPU.
set -euo pipefail
BUILD=$(readlink -f "$1")
# shellcheck source=../deploy/browser.bash
source "$(dirname "$0")/../deploy/browser.bash"
# shellcheck source=../deploy/fleet.bash
source "$(dirname "$0")/../deploy/fleet.bash"
work=$(mktemp -d -p "${TMPDIR:-/var/tmp}")
trap '[[ -z ${BROWSER_PID:-} ]] || browser_stop; rm -rf "$work"' EXIT
cd "$work"
gpus=${GPUS:-1}

median() { sort -n | sed -n 3p; }

# Prints the median seconds and peak KiB of five runs. Exit 1 is a report with bad hosts in it.
measure() {
    for _ in {1..5}; do
        /usr/bin/time -q -f '%e %M' "$@" 2>&1 >/dev/null || (($? == 1))
    done | median
}

make_fleet runs 2000 30 "$gpus"
sync
read -r quarter_s quarter_kib < <(measure "$BUILD/cuda-ab" report runs/r{01..12}-* runs/r13-gpu{01..20} \
    --output quarter.html)
read -r whole_s whole_kib < <(measure "$BUILD/cuda-ab" report runs --output fleet.html)
read -r reading_s _ < <(measure find runs -name run.json -exec cat {} +)
"$BUILD/cuda-ab" report runs --output fleet.json >/dev/null || (($? == 1))
states_in fleet.json | diff runs.states -

browser_start "$work"
page_ms=$(for _ in {1..5}; do
    browser_open "$work/fleet.html"
    evaluate 'new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))'
done | median)

echo "Simulated runs of $gpus GPU(s) and two sides, $(du -sm runs | cut -f 1) MiB, read before. Every host got its intended state."
echo "Medians of 5 runs:"
awk -v qs="$quarter_s" -v qk="$quarter_kib" -v ws="$whole_s" -v wk="$whole_kib" -v rs="$reading_s" \
    -v page="$page_ms" -v size="$(stat -c %s fleet.html)" 'BEGIN {
    printf "  500 hosts, 30 nights      %5.2f s  %4d MiB\n", qs, qk / 1024
    printf "  2,000 hosts, 30 nights    %5.2f s  %4d MiB  (target: 10 s, 300 MiB)\n", ws, wk / 1024
    printf "  4 times the input takes   %5.2f times as long\n", ws / qs
    printf "  find and cat of the runs  %5.2f s; the report takes %.1f times that\n", rs, ws / rs
    printf "  the page, %.1f MiB, drawn  %5.2f s  (target: 2)\n", size / 1048576, page / 1000
}'
