# A stand-in for NVIDIA's driver, and a kernel tree with only what an appliance boots with.

# Usage: fake_library PATH TEXT
fake_library() {
    mkdir -p "$(dirname "$1")"
    echo "const char version[] = \"$2\";" | cc -shared -fPIC -o "$1" -x c -
}

# Usage: fake_module PATH KEY=VALUE...
fake_module() {
    mkdir -p "$(dirname "$1")"
    printf '%s\0' "${@:2}" >modinfo
    objcopy -I binary -O elf64-x86-64 --rename-section .data=.modinfo modinfo "$1"
}

# Copies the newest real kernel under a folder, and sets $release and $modules.
small_kernel() {
    local tree index image
    for tree in "" "${XDG_DATA_HOME:-$HOME/.local/share}/cuda-ab/kernel" /usr/local/share/cuda-ab/kernel; do
        for image in "$tree"/boot/vmlinuz-*; do
            [[ -r $image && -d $tree/lib/modules/${image##*/vmlinuz-}/kernel ]] || continue
            release=${image##*/vmlinuz-}
            index=$tree
        done
    done
    modules=$1/lib/modules/$release
    mkdir -p "$1/boot" "$modules/kernel"
    cp "$index/boot/vmlinuz-$release" "$1/boot"
    cp "$index/lib/modules/$release"/modules.{order,builtin*} "$modules"
    find "$index/lib/modules/$release/kernel" \( -name 'virtio*.ko*' -o -name 'isofs.ko*' -o -name 'cdrom.ko*' \) \
        -regex '.*/\(drivers/\(virtio\|char\|block\|cdrom\)\|fs/isofs\)/[^/]*' -exec cp {} "$modules/kernel" \;
}
