#!/usr/bin/env bash
# Time to a verdict in a fresh guest, beside bare QEMU. Usage: tests/bench/boot.sh BUILD
set -euo pipefail
build=$(readlink -f "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export XDG_CACHE_HOME=$work/cache XDG_STATE_HOME=$work/state
ours=("$build/cuda-ab" run --simulate --probes smiley)
runs=${RUNS:-10}

# GNU time would count QEMU too, which the orchestrator reaps. This is the one process's own peak.
peak_mib() {
    local pid peak=0 now
    "${ours[@]}" "$@" >/dev/null &
    pid=$!
    while now=$(awk '/^VmHWM/ { print $2 }' "/proc/$pid/status" 2>/dev/null) && [[ -n $now ]]; do
        peak=$now
        sleep 0.01
    done
    wait $pid
    echo $(((peak + 1023) / 1024))
}
cold_mib=$(peak_mib --out first)
warm_mib=$(peak_mib)

# Bare QEMU gets the guest's kernel, command line, machine, CPU and memory, and none of its devices.
defined() { xmllint --xpath "string($1)" first/b.domain.xml; }
cp "$(defined //kernel)" kernel
cp "$build/tests/exit-at-once" init
echo init | bsdtar -cf initramfs --format newc -T -
accelerator=(-accel tcg -cpu max)
[[ $(defined /domain/@type) != kvm ]] || accelerator=(-accel kvm -cpu host)
bare=(qemu-system-x86_64 -nodefaults -no-user-config -display none -no-reboot -serial null
    -machine "$(defined //os/type/@machine)" "${accelerator[@]}" -smp "$(defined //vcpu)"
    -m "$(defined //memory)" -kernel kernel -initrd initramfs -append "$(defined //cmdline)")

hyperfine --shell none --style none --runs "$runs" --export-json times.json \
    --prepare true "${bare[*]@Q}" \
    --prepare true "${ours[*]@Q}" \
    --prepare "rm -rf ${XDG_CACHE_HOME@Q}" "${ours[*]@Q}" 2>/dev/null

echo "No GPU attached; simulated device; $(jq -r '.sides[1].description' first/run.json)."
echo "Medians of $runs runs:"
jq -r '.results | map(.median) | @tsv' times.json | awk -v cold="$cold_mib" -v warm="$warm_mib" '{
    printf "  bare QEMU, init exits at once   %5.2f s\n", $1
    printf "  cuda-ab, warm cache             %5.2f s   %.2f times bare QEMU (target: 2)\n", $2, $2 / $1
    printf "  cuda-ab, cold cache             %5.2f s   %.2f s more (target: 5)\n", $3, $3 - $2
    printf "  orchestrator, peak memory       %d MiB warm, %d MiB cold (target: 50)\n", warm, cold
}'
