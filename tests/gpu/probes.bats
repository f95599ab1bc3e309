#!/usr/bin/env bats
# The real probes on a real card. They raise Xids 31 and 43 on purpose.
load ../common

all_four_pass() {
    for probe in smiley overrun bounds assert; do
        has "^${1:-}CHECK $probe pass$"
    done
}

# Runs a program with nothing around it but the appliance's files, and the kernel's.
in_appliance() {
    local root=$BATS_FILE_TMPDIR/root namespaces=(--mount)
    if [[ ! -d $root ]]; then
        mkdir "$root" "$root.bin"
        cp "$BUILD/tests/appliance-root" "$BUILD/cuda-probe-sim" "$root.bin"
        (cd "$root" && "$root.bin/appliance-root" >&2)
    fi
    [[ $EUID == 0 ]] || namespaces+=(--map-root-user)
    # shellcheck disable=SC2016
    unshare "${namespaces[@]}" sh -ec '
        root=$1 program=$2 && shift 2
        for folder in dev proc sys; do mount --rbind /$folder "$root/$folder"; done
        mount -t tmpfs tmp "$root/tmp" && cp "$program" "$root/tmp/program"
        exec env -i $GUEST_ENV "$(PATH=$PATH:/usr/sbin command -v chroot)" "$root" /tmp/program "$@"' \
        sh "$root" "$@"
}

@test "smiley prints the known lines for every GPU, and on an H100 the known DEVICE line" {
    run smiley
    verdict 0
    for _ in $(grep '^DEVICE ' <<<"$output" | tr -d ' '); do
        sed '1d; $d' "$H100"
    done >expected.txt
    diff expected.txt <(grep -vE '^(DEVICE|STATUS) ' <<<"$output")
    [[ ${lines[0]} != *"H100 80GB HBM3"* || ${lines[0]% mem=*} == "$(sed '1!d; s/ mem=.*//' "$H100")" ]]
}

@test "two local sides pass all four probes at level full" {
    run cuda-ab run local local --level full --out "${KEEP_RUN:-saved}"
    verdict 0
    all_four_pass 'A '
    all_four_pass 'B '
    lacks SIMULATED
}

@test "the default level raises no fault on the host" {
    run cuda-ab run local
    verdict 0
    has '^A CHECK assert skip'
    has '^A CHECK bounds pass'
    lacks '^A (ASSERT|BAD_READ|OVERRUN)'
}

@test "the probes pass in a chroot of the appliance's own files" {
    run in_appliance "$BUILD/cuda-probe" --level full
    verdict 0
    all_four_pass
}

@test "so do the probes' PTX, which needs the driver's compiler" {
    GUEST_ENV=CUDA_FORCE_PTX_JIT=1 run in_appliance "$BUILD/cuda-probe" --level full
    verdict 0
    all_four_pass
}

@test "NVML works in that chroot" {
    run -0 in_appliance "$(command -v nvidia-smi)" -L
    has '^GPU 0: '
}

@test "hidden GPUs are no pass" {
    CUDA_VISIBLE_DEVICES='' run smiley
    verdict 1
    has '^CUDA_INIT rc=100 CUDA_VISIBLE_DEVICES'
}
