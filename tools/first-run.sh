#!/bin/sh
# What `make run` shows: as much as this machine can, with no card taken from its driver.
set -u
cuda_ab=$1

cards=
on_host=false
for device in "${CUDA_AB_SYSROOT:-}"/sys/bus/pci/devices/*; do
    grep -qs 0x10de "$device/vendor" || continue
    grep -qs '^0x03' "$device/class" || continue
    [ -e "$device/physfn" ] && continue
    cards="$cards ${device##*/}"
    readlink "$device/driver" | grep -qE 'vfio|pci-stub' || on_host=true
done

if [ -z "$cards" ]; then
    echo "This machine has no NVIDIA GPU, so this run uses --simulate:"
    echo "the guest is real, and the device on both sides is simulated."
    exec "$cuda_ab" run --simulate
fi

real=0
if ! $on_host; then
    echo "Every GPU here is kept for guests, so there is none to probe on the host."
elif [ -x "$(dirname "$cuda_ab")/cuda-probe" ]; then
    echo "First, the real GPU on this machine:"
    "$cuda_ab" run local || real=$?
else
    echo "The real GPU is not probed, because there is no nvcc to build the real probes."
fi

echo
echo "Now a real guest with a simulated device (--simulate). No driver binding is changed:"
guest=0
"$cuda_ab" run --simulate || guest=$?

echo
echo "To give a card to the guest, and compare it with the host:"
for card in $cards; do
    echo "  $cuda_ab run --gpu $card"
done
if [ "$real" != 0 ]; then
    echo "The real GPU did not pass: see the first run above."
    echo "STATUS FAIL"
    exit "$real"
fi
exit "$guest"
