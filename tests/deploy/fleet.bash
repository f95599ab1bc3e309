# Usage: make_fleet DIR HOSTS NIGHTS GPUS. Leaves each host's intended state in DIR.states.
# shellcheck disable=SC2154 # $BUILD is the caller's
make_fleet() {
    local models fault
    models=$(mktemp -d)
    for fault in none bitflip busy; do
        "$BUILD/cuda-ab" run --simulate=$fault --simulate-gpus "$4" --out "$models/$fault" \
            local local >/dev/null || [[ $fault != none ]] || return
    done
    "$BUILD/tests/make-fleet" "$1" "$2" "$3" "$models"/{none,bitflip,busy}/run.json | sort >"$1.states"
    rm -r "$models"
}

# Usage: states_in REPORT.json
states_in() {
    jq -r '.hosts[] | "\(.name) \(.state)"' "$1" | sort
}
