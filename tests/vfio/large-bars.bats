#!/usr/bin/env bats
# Real guests with eight emulated 128 GiB BARs, in the address space that cuda-ab works out.
load ../common

large_bars() {
    copy_programs bin
    cp "$BUILD/cuda-probe" "$BUILD/tests/large-bars" bin
    run --separate-stderr bin/large-bars "$@"
}

@test "eight 128 GiB BARs are all assigned, under both firmwares" {
    for firmware in bios uefi; do
        large_bars $firmware 128
        verdict 0
        [ "$(grep -c ' bars=0:4K,2:128G unassigned=0 ' <<<"$output")" = 8 ]
    done
}

@test "a window that is too small fails the pci probe, under both firmwares" {
    for firmware in bios uefi; do
        large_bars $firmware 16
        verdict 1
        has '^CHECK pci fail 1 of its BARs got no address'
    done
}

@test "--firmware uefi boots OVMF" {
    run cuda-ab run --simulate --probes smiley --firmware uefi --out saved vm
    verdict 0
    grep -q OVMF_CODE saved/a.qemu.log
    guest_is_gone "$(guest_of saved)"
}
