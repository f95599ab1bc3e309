#!/bin/sh
# Unpacks one of the distribution's kernels under the given folder, for guests to boot.
# It needs no root, and does not touch the boot loader.
set -eu
destination=$1

# The packages of the running kernel if the archive still has them, since only that kernel can load
# the host's NVIDIA modules. Else those of the distribution's current one.
packages() {
    release=$(uname -r)
    if [ -f "/lib/modules/$release/modules.dep.bin" ] && available "linux-image-$release"; then
        echo "linux-image-$release"
        return
    fi
    for current in linux-image-amd64 linux-image-virtual; do
        available "$current" || continue
        apt-cache depends --recurse --important "$current" |
            grep -E '^linux-(image|binary|modules)-[0-9]' | grep -v -- -unsigned
        return
    done
    echo "fetch-kernel.sh: apt knows no kernel package. Run 'apt-get update' as root." >&2
    return 1
}

available() {
    apt-get download --print-uris "$1" 2>/dev/null | grep -q .
}

names=$(packages)
mkdir -p "$(dirname "$destination")"
work=$(mktemp -d "$destination.XXXXXX")
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
mkdir "$work/root"
# shellcheck disable=SC2086 # one word a package
(cd "$work" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download $names)
for package in "$work"/*.deb; do
    dpkg-deb --extract "$package" "$work/root"
done
if [ ! -e "$work/root/lib" ] && [ -d "$work/root/usr/lib" ]; then
    ln -s usr/lib "$work/root/lib"
fi
for modules in "$work"/root/lib/modules/*/kernel; do
    [ -d "$modules" ] || continue
    PATH=$PATH:/usr/sbin:/sbin depmod --basedir "$work/root" "$(basename "$(dirname "$modules")")"
done
chmod -R a+rX "$work/root"
rm -rf "$destination"
mv "$work/root" "$destination"
