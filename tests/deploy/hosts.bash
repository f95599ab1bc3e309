# Test hosts: each is an sshd on an address of its own in the loopback range, in a mount namespace
# where /usr, /etc and /var are overlays. So a package can really be installed, and this machine
# stays as it was.

need_root() {
    [[ $(id -u) == 0 ]] || skip "test hosts need root"
}

# Usage: on_host NAME COMMAND... What one command wrote, the next on that host sees.
on_host() {
    # shellcheck disable=SC2016 # the inner shell's arguments
    unshare --mount sh -ec '
        for top in usr etc var root; do
            mkdir -p "$0/$top" "$0/$top.work"
            mount -t overlay overlay -o "lowerdir=/$top,upperdir=$0/$top,workdir=$0/$top.work" /$top
        done
        mount -t tmpfs tmpfs /run
        mkdir -p /run/sshd /run/lock /var/lib/cuda-ab
        [ -e "$0/used" ] || rm -rf /var/lib/cuda-ab/* /etc/cuda-ab
        touch "$0/used"
        cd /
        exec env -i HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$@"' \
        "$BATS_FILE_TMPDIR/hosts/$1" "${@:2}"
}

SSH_PORT=22022

hosts_prepare() {
    export HOSTS_NET=127.$((RANDOM % 200 + 20)).$((RANDOM % 250))
    ssh-keygen -q -t ed25519 -N '' -f "$BATS_FILE_TMPDIR/host-key"
    ssh-keygen -q -t ed25519 -N '' -f "$BATS_FILE_TMPDIR/user-key"
    echo "* $(cat "$BATS_FILE_TMPDIR/host-key.pub")" >"$BATS_FILE_TMPDIR/known-hosts"
}

# Usage: host_start NUMBER. It listens by the time that this returns.
host_start() {
    local files=$BATS_FILE_TMPDIR
    on_host "$1" /usr/sbin/sshd -f /dev/null -h "$files/host-key" -E "$files/sshd-$1.log" \
        -o "ListenAddress $HOSTS_NET.$1:$SSH_PORT" -o "PidFile $files/sshd-$1.pid" \
        -o "AuthorizedKeysFile $files/user-key.pub" -o 'StrictModes no' -o 'UsePAM yes' \
        -o 'PasswordAuthentication no' -o 'KbdInteractiveAuthentication no' \
        -o 'Subsystem sftp internal-sftp' 3>&-
    eventually test -s "$files/sshd-$1.pid"
}

host_stop() {
    local pid
    pid=$(cat "$BATS_FILE_TMPDIR/sshd-$1.pid")
    rm "$BATS_FILE_TMPDIR/sshd-$1.pid"
    # Its open sessions too, which a client could otherwise go on using.
    pkill -P "$pid" || true
    kill "$pid"
}
