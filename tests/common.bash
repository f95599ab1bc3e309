# Shared by every bats file.
# shellcheck disable=SC2034,SC2154 # bats sets $status and $output, and the tests use the names here
bats_require_minimum_version 1.5.0

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=${BUILD:-$TOP/build}
FIXTURES=$TOP/tests/fixtures
H100=$FIXTURES/smiley-h100.txt
PATH=$BUILD:$PATH

setup() {
    export XDG_CACHE_HOME=$BATS_SUITE_TMPDIR/cache XDG_STATE_HOME=$BATS_TEST_TMPDIR/state
    cd "$BATS_TEST_TMPDIR" || return
}

# The exit code, and the contract's promise about STATUS.
verdict() {
    local last="STATUS FAIL"
    [[ $1 != 0 ]] || last="STATUS OK"
    [[ $status == "$1" ]] || { echo "exit $status, not $1" && return 1; }
    [[ $(grep -c STATUS <<<"$output") == 1 ]] || { echo "not exactly one STATUS" && return 1; }
    [[ $(tail -n 1 <<<"$output") == "$last" ]] || { echo "the last line is not $last" && return 1; }
}

has() {
    grep -qE -- "$1" <<<"$output" || { echo "no line matches: $1" && return 1; }
}

lacks() {
    ! grep -E -- "$1" <<<"$output" || { echo "a line matches: $1" && return 1; }
}

# Polls until the command succeeds. The limit is there to end a failing test, not to time one.
eventually() {
    local until=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < until)) || { echo "never became true: $*" && return 1; }
        sleep 0.02
    done
}

# The name of the guest whose saved run is in the folder.
guest_of() {
    xmllint --xpath 'string(/domain/name)' "$1"/?.domain.xml
}

guest_is_gone() {
    [[ $1 == cuda-ab-guest-?????? && ! -e /tmp/$1 ]] && ! pgrep -f -- "$1" >/dev/null
}

# A copy of the programs, for a test to replace one of.
copy_programs() {
    mkdir -p "$1"
    cp "$BUILD"/cuda-ab "$BUILD"/cuda-ab-agent "$BUILD"/cuda-probe-sim "$1"
}

# Usage: fake_device ROOT ADDRESS VENDOR CLASS [DRIVER]
fake_device() {
    local device=$1/sys/bus/pci/devices/$2
    mkdir -p "$device"
    echo "$3" >"$device/vendor"
    echo "$4" >"$device/class"
    [[ -z ${5:-} ]] || ln -s "../../drivers/$5" "$device/driver"
}

# A data folder through which the host's own kernel is found while CUDA_AB_SYSROOT hides it.
host_kernel_as_data() {
    mkdir -p "$BATS_TEST_TMPDIR/data/cuda-ab"
    ln -sfn / "$BATS_TEST_TMPDIR/data/cuda-ab/kernel"
    echo "$BATS_TEST_TMPDIR/data"
}
