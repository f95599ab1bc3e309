# Shared by the tests that run in the lab's outer guest.
# shellcheck disable=SC2034
load ../common

CARD=0000:01:00.0
OTHER=0000:02:00.0
DEVICES=/sys/bus/pci/devices

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    BEFORE=$(bindings)
}

bindings() {
    find $DEVICES/*/driver -maxdepth 0 -printf '%p %l\n'
    grep . $DEVICES/*/driver_override
}

# Builtins only: a test polls with this, to catch a stage that is soon over.
is_on() {
    [[ $DEVICES/$1/driver -ef /sys/bus/pci/drivers/$2 ]]
}

nothing_is_changed() {
    diff <(echo "$BEFORE") <(bindings)
    run -1 compgen -G '/run/cuda-ab/*.binding'
    run -1 pgrep -f 'guest=cuda-ab-guest'
}

move_to() {
    [[ ! -e $DEVICES/$1/driver ]] || echo "$1" >"$DEVICES/$1/driver/unbind"
    echo "${3:-}" >"$DEVICES/$1/driver_override"
    echo "$1" >"/sys/bus/pci/drivers/$2/bind"
}
