#!/usr/bin/env bats
# In an outer guest with no IOMMU.
# shellcheck disable=SC2086,SC2034,SC2154 # addresses have no spaces, and lab.bash shares its variables
load lab

@test "with the IOMMU off it refuses, and changes nothing" {
    run cuda-ab run --gpu $CARD --probes pci
    verdict 1
    has "^FAILED $CARD it has no IOMMU group: the IOMMU is off"
    has '^CAUSE iommu-off '
    nothing_is_changed
}

@test "doctor says so beforehand, and explain afterwards" {
    pose_as_gpu $CARD
    run cuda-ab doctor
    stop_posing
    verdict 1
    has '^CAUSE iommu-off '
    is_explained iommu-off start_tenant tenant $CARD
}
