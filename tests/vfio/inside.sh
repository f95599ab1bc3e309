#!/usr/bin/env bash
# Makes the outer guest a virtualization host, and runs bats with the given arguments.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root TMPDIR=/run/tests
exec >/dev/ttyS1 2>&1 </dev/null
ln -s /proc/self/fd /dev/fd
for stream in 0:in 1:out 2:err; do
    ln -s "/proc/self/fd/${stream%:*}" "/dev/std${stream#*:}"
done
mkdir -p /dev/pts /dev/shm /run/tests /lib/modules
mount -t devpts pts /dev/pts
mount -t cgroup2 cgroup /sys/fs/cgroup
[[ -z $MODULES_ROOT ]] || mount --bind "$MODULES_ROOT/lib/modules" /lib/modules
hostname lab
modprobe --all e1000e e1000 nvme

# libvirt starts from nothing, whatever the build machine's own has defined.
for folder in /etc/libvirt /var/{lib,log,cache}/libvirt /var/cache/cuda-ab /var/lib/cuda-ab; do
    mkdir -p "$folder" && mount -t tmpfs -o mode=755 fresh "$folder"
done
cp -r --preserve=timestamps,mode "$LAB/cache/cuda-ab/appliances" /var/cache/cuda-ab
# There is no polkit, D-Bus or AppArmor here. QEMU still runs as libvirt's own user.
printf 'auth_unix_rw = "none"\nauth_unix_ro = "none"\n' >/etc/libvirt/libvirtd.conf
echo 'security_driver = "none"' >/etc/libvirt/qemu.conf

bats --tap --print-output-on-failure --timing "$@"
echo "# lab ended with $?"
stty -F /dev/ttyS1 -echo # returns once the port has drained
echo b >/proc/sysrq-trigger
