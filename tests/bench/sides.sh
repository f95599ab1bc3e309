#!/usr/bin/env bash
# Each side beside the bare way to do the same. Usage: tests/bench/sides.sh BUILD
# shellcheck disable=SC2154 # servers.bash sets $world
set -euo pipefail
script=$(readlink -f "$0")
build=$(readlink -f "$1")
probe=$build/cuda-probe-sim
# shellcheck source=../sides/servers.bash
. "$(dirname "$script")/../sides/servers.bash"

over_ssh() {
    scp -q -F "$world/config" "$probe" bench:/tmp/probe
    ssh bench /tmp/probe smiley | grep -qx 'STATUS OK'
}

# One virsh, with no pause but the 10 ms between looks, and every message encoded beforehand.
over_agent() {
    local answer
    coproc virsh -q -c "$URI"
    say() {
        echo "qemu-agent-command bench '{\"execute\": \"guest-$1\", \"arguments\": {$2}}'" >&"${COPROC[1]}"
        answer=$(grep -m 1 '^{"return"' <&"${COPROC[0]}")
    }
    say file-open '"path": "/tmp/bare", "mode": "w"'
    local handle="\"handle\": ${answer//[^0-9]/}" piece
    for piece in "$world"/piece.*; do
        say file-write "$handle, \"buf-b64\": \"$(<"$piece")\""
    done
    say file-close "$handle"
    say exec '"path": "/bin/sh", "arg": ["-c", "chmod +x /tmp/bare; /tmp/bare smiley"], "capture-output": true'
    local pid="\"pid\": ${answer//[^0-9]/}"
    until say exec-status "$pid" && [[ $answer == *'"exited":true'* ]]; do
        sleep 0.01
    done
    [[ $answer == *'"exitcode":0'* ]]
}

# A restricted network reaches nothing, and only the forwarded port reaches the guest.
boot_and_wait() {
    virsh -q -c "$URI" start bench
    wait_until ssh -oConnectTimeout=2 bench true 2>/dev/null
}

if [[ -n ${2:-} ]]; then
    for step in "${@:2}"; do "$step"; done
    exit
fi

make_world
trap end_world EXIT
export XDG_CACHE_HOME=$world/cache XDG_STATE_HOME=$world/state
make_ssh_client
start_libvirt
port=$(free_port)
add_host bench "$port" 'User root' 'StrictHostKeyChecking accept-new' 'LogLevel ERROR'
define_domain bench "$build/images/agent.qcow2" "<qemu:commandline>$(printf '<qemu:arg value="%s"/>' \
    -netdev "user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:$port-:22" -device virtio-net-pci,netdev=net,bus=pcie.0,addr=9 \
    -smbios "type=11,value=io.systemd.credential:ssh.authorized_keys.root=$(<"$world/key.pub")")</qemu:commandline>"
split -b 96K --filter "base64 -w 0 >\$FILE" "$probe" "$world/piece."

ours="${build@Q}/cuda-ab run --simulate --probes smiley"
bare="${script@Q} ${build@Q}"
# Usage: race NAME TARGET HYPERFINE-ARGUMENT..., with the bare way first.
race() {
    hyperfine --shell none --style none --export-json "$world/times.json" "${@:3}" 2>/dev/null
    jq -r '.results | map(.median) | @tsv' "$world/times.json" | awk -v name="$1" -v target="$2" '{
        printf "  %-8s %6.2f s, bare %6.2f s   %.2f times %s (target: %s)\n", name, $2, $1,
            (target > 2 ? $1 / $2 : $2 / $1), (target > 2 ? "faster" : "as long"), target }'
}

echo "No GPU attached; simulated device. Medians, beside a bare copy and run in the same Debian guest:"
eval "$ours vm" >/dev/null
race vm 8 --runs 3 --prepare "sh -c 'virsh -q -c \"$URI\" destroy bench; true'" \
    "$bare boot_and_wait over_ssh" "$ours vm"
boot_and_wait
wait_until has_booted bench
race ssh: 1.5 --warmup 2 --runs "${RUNS:-10}" "$bare over_ssh" "$ours ssh:bench"
race domain: 1.5 --warmup 2 --runs "${RUNS:-10}" "$bare over_agent" "$ours -c ${URI@Q} domain:bench"
