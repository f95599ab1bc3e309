#!/usr/bin/env bats
# In an outer guest with no IOMMU.
load lab

@test "with the IOMMU off it refuses, and changes nothing" {
    run cuda-ab run --gpu $CARD --probes pci -c test:///default
    verdict 1
    has "^FAILED $CARD it has no IOMMU group: the IOMMU is off"
    nothing_is_changed
}
