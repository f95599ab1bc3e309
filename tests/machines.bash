# Host trees for CUDA_AB_SYSROOT: the parts of /sys, /proc and /dev that cuda-ab reads.
# They are models, written after the kernel's documentation. Each function builds under $ROOT.

put() {
    mkdir -p "$(dirname "$ROOT/$1")"
    printf '%s\n' "${@:2}" >"$ROOT/$1"
}

bind_driver() {
    rm -f "$ROOT/sys/bus/pci/devices/$1/driver"
    [[ $2 != none ]] || return 0
    mkdir -p "$ROOT/sys/bus/pci/drivers/$2"
    ln -s "../../drivers/$2" "$ROOT/sys/bus/pci/devices/$1/driver"
}

join_group() {
    mkdir -p "$ROOT/sys/kernel/iommu_groups/$2/devices"
    ln -s "../../../../kernel/iommu_groups/$2" "$ROOT/sys/bus/pci/devices/$1/iommu_group"
    ln -s "../../../../bus/pci/devices/$1" "$ROOT/sys/kernel/iommu_groups/$2/devices/$1"
}

# Usage: pci_device ADDRESS VENDOR:DEVICE CLASS DRIVER|none GROUP|none [BAR2_GIB [NUMA_NODE]]
# It has MSI and MSI-X, a 16 MiB BAR 0, and a wide BAR 2 if that is given a size.
pci_device() {
    local device=sys/bus/pci/devices/$1 bus=$((16#${1:5:2})) node=${7:--1} zero bar2
    zero='0x0 0x0 0x0' bar2=$zero
    put "$device/vendor" "0x${2%:*}"
    put "$device/device" "0x${2#*:}"
    put "$device/class" "0x$3"
    put "$device/driver_override" '(null)'
    put "$device/numa_node" "$node"
    put "$device/local_cpulist" "$((node > 0 ? 32 : 0))-$((node == 0 ? 31 : 63))"
    put "$device/current_link_speed" '16.0 GT/s PCIe'
    put "$device/max_link_speed" '16.0 GT/s PCIe'
    put "$device/current_link_width" 16
    put "$device/max_link_width" 16
    put "$device/reset_method" 'flr bus'
    put "$device/power_state" D0
    ((${6:-0} == 0)) || printf -v bar2 '0x%x 0x%x 0x14220c' $((bus + 1 << 38)) $(((bus + 1 << 38) + ($6 << 30) - 1))
    printf '0x%x 0x%x 0x40200\n%s\n%s\n%s\n%s\n%s\n' $((bus + 1 << 24)) $(((bus + 2 << 24) - 1)) \
        "$zero" "$bar2" "$zero" "$zero" "$zero" >"$ROOT/$device/resource"
    # A capability list at 0x40: MSI, then MSI-X.
    printf '%6s\x10%45s\x40%11s\x05\x50%14s\x11%175s' '' '' '' '' '' | tr ' ' '\0' >"$ROOT/$device/config"
    bind_driver "$1" "$4"
    [[ $5 == none ]] || join_group "$1" "$5"
}

# Usage: nvidia_minor ADDRESS MINOR
nvidia_minor() {
    put "proc/driver/nvidia/gpus/$1/information" "Model: 		 NVIDIA GPU" "Device Minor: 	 $2"
}

# Usage: process PID NODE WORD...
process() {
    local name=${3##*/}
    put "proc/$1/comm" "${name:0:15}"
    printf '%s\0' "${@:3}" >"$ROOT/proc/$1/cmdline"
    mkdir -p "$ROOT/proc/$1/fd"
    ln -s "$2" "$ROOT/proc/$1/fd/$(find "$ROOT/proc/$1/fd" | wc -l)"
}

# Usage: bare_machine ROOT ADDRESS_BITS
bare_machine() {
    ROOT=$1
    export CUDA_AB_SYSROOT=$ROOT
    put proc/cpuinfo 'vendor_id	: GenuineIntel' 'flags		: fpu lm vmx' \
        "address sizes	: $2 bits physical, 48 bits virtual"
    put sys/bus/pci/drivers_probe ''
    mkdir -p "$ROOT/run" "$ROOT/dev"
}

# The IOMMU is off, and the one GPU drives the panel.
laptop() {
    bare_machine "$1" 39
    pci_device 0000:00:02.0 8086:46a6 030000 i915 none
    pci_device 0000:01:00.0 10de:25a2 030000 nvidia none 4
    nvidia_minor 0000:01:00.0 0
    put sys/bus/pci/devices/0000:01:00.0/drm/card1/card1-eDP-1/enabled enabled
    process 1200 /dev/nvidia0 /usr/lib/xorg/Xorg :0
}

# One idle GPU with its audio function, and a second that shares its group with the network card.
desktop() {
    bare_machine "$1" 46
    pci_device 0000:00:01.0 8086:a70d 060400 pcieport 2
    pci_device 0000:01:00.0 10de:2684 030000 nvidia 2 32
    pci_device 0000:01:00.1 10de:22ba 040300 snd_hda_intel 2
    nvidia_minor 0000:01:00.0 0
    pci_device 0000:05:00.0 10de:2504 030000 nvidia 9 16
    pci_device 0000:06:00.0 8086:125c 020000 igc 9
    nvidia_minor 0000:05:00.0 1
}

HGX_GPUS=(18 2a 3a 5d 9a ab ba db)

# Eight H100s on two NUMA nodes and four NVSwitches, on vfio-pci or on the driver that is given.
hgx() {
    local i
    bare_machine "$1" 52
    for i in "${!HGX_GPUS[@]}"; do
        pci_device "0000:${HGX_GPUS[i]}:00.0" 10de:2330 030200 "${2:-vfio-pci}" $((20 + i)) 128 $((i / 4))
        [[ ${2:-} != nvidia ]] || nvidia_minor "0000:${HGX_GPUS[i]}:00.0" "$i"
    done
    for i in 5 6 7 8; do
        pci_device "0000:0$i:00.0" 10de:22a3 068000 "$([[ ${2:-} == nvidia ]] && echo nvidia-nvswitch || echo vfio-pci)" $((40 + i)) 0 0
    done
}
