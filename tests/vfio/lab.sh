#!/bin/sh
# The whole lab: one outer guest without an IOMMU, and one with. Prints TAP.
here=$(dirname "$0")
status=0
"$here/outer.sh" no-iommu "$here/no-iommu.bats" || status=1
"$here/outer.sh" iommu "$here/handover.bats" || status=1
exit $status
