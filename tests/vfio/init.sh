#!/busybox sh
# shellcheck shell=dash
# The outer guest's init: the build machine's root, read-only, under a layer that lives in memory.
set -e
/busybox mkdir -p /bin /lower /layer /new
/busybox --install -s /bin
for module in /modules/*.ko; do
    insmod "$module"
done
mount -t 9p -o ro,trans=virtio,version=9p2000.L,msize=512000,cache=loose root /lower
mount -t tmpfs layer /layer
mkdir /layer/upper /layer/work
mount -t overlay -o lowerdir=/lower,upperdir=/layer/upper,workdir=/layer/work root /new
mount -t devtmpfs dev /new/dev
mount -t proc proc /new/proc
mount -t sysfs sys /new/sys
mount -t tmpfs run /new/run
cp /job /new/run/job
exec switch_root /new /usr/bin/tini -- /bin/bash /run/job
