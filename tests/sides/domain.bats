#!/usr/bin/env bats
# domain:NAME, on a real libvirt daemon and a Debian guest with the real qemu-guest-agent.
# The guest is booted once, so the tests that end it come last.
# shellcheck disable=SC2016,SC2154 # scripts for the guest; servers.bash sets $world
load ../common
load servers
load shared

setup_file() {
    make_world
    start_libvirt
    export LIBVIRT_DEFAULT_URI=$URI
    define_domain debian "$BUILD/images/agent.qcow2"
    virsh -q start debian
    wait_until has_booted debian
}

teardown_file() {
    end_world
}

teardown() {
    end_orchestrator
}

nothing_is_left() {
    in_guest debian '! { ls -d /tmp/cuda-ab* /var/tmp/cuda-ab* /dev/shm/cuda-ab* /root/cuda-ab*
        ls -l /proc/[0-9]*/cwd /proc/[0-9]*/fd/ | grep cuda-ab
        grep -lx sleep /proc/[0-9]*/comm; } 2>/dev/null | grep .'
}

state_is() {
    [[ $(virsh -q domstate debian) == "$1" ]]
}

@test "domain: passes" {
    virsh dumpxml debian >before.xml
    passes -c "$URI" local domain:debian
    nothing_is_left
    virsh dumpxml debian | cmp - before.xml
}

@test "domain: fails in every way" {
    fails_in_every_way domain:debian
    nothing_is_left
}

@test "domain: stops when told" {
    stops_when_told domain:debian
    nothing_is_left
}

@test "domain: keeps its deadline" {
    keeps_its_deadline 5 domain:debian
    nothing_is_left
}

@test "domain: a failure brings the guest's kernel log" {
    run cuda-ab run --simulate=no-device --probes smiley --out saved domain:debian
    verdict 1
    grep -q 'Linux version' saved/a.kernel.log
}

@test "domain: on a remote libvirt, a dropped connection is named, and the guest tidies up alone" {
    make_ssh_client
    start_sshd loop
    start_waiting -c "qemu+ssh://loop/session?proxy=netcat&${URI#*\?}" --timeout 40 domain:debian
    run ! nothing_is_left
    kill -KILL "$(pgrep -P "$orchestrator" -x ssh)"
    finish_waiting
    verdict 1
    has '^FAILED A .*the connection to libvirt was lost'
    # The janitor's time is up. The agent keeps a file open for ever, so it is restarted too.
    in_guest debian 'kill $(cat /tmp/cuda-ab.*/.sleeper)'
    eventually in_guest debian '! ls /tmp/cuda-ab* && ! grep -lsx waits /proc/[0-9]*/comm'
    in_guest debian 'systemctl --no-block restart qemu-guest-agent' || true
    wait_until in_guest debian '! ls -l /proc/$PPID/fd | grep cuda-ab'
    nothing_is_left
}

@test "domain: a full disk is passed over if there is room elsewhere, and else named" {
    in_guest debian 'fallocate -l 10G /filler; [ "$(stat -f -c %a /)" = 0 ]'
    run cuda-ab run --simulate --probes smiley domain:debian
    verdict 0
    in_guest debian 'mount -o remount,size=1M /dev/shm'
    run cuda-ab run --simulate --probes smiley domain:debian
    in_guest debian 'rm /filler'
    verdict 3
    has '^INCOMPLETE .*/tmp is full, /var/tmp is full, /dev/shm is full'
}

@test "domain: a disk that fills during the run is named" {
    program fills 'fallocate -l 10G /filler; cat /dev/zero >/crumbs; echo kernel >/dev/ttyS0; seq 100000'
    run cuda-ab run --simulate --probes smiley --exec fills domain:debian
    in_guest debian 'rm /filler /crumbs'
    verdict 3
    has '^INCOMPLETE .*No space left on device. Its console ends: .*kernel'
    nothing_is_left
}

@test "domain: a paused domain and an unknown one are left alone" {
    virsh -q suspend debian
    run cuda-ab run --simulate --start domain:debian
    state_is paused
    virsh -q resume debian
    verdict 3
    has 'the domain debian is paused'
    run cuda-ab run --simulate domain:nonesuch
    verdict 2
    has 'libvirt cannot find the domain'
}

@test "domain: an agent that refuses exec is named" {
    in_guest debian 'systemd-run --no-block --unit strict sh -c "systemctl mask --runtime --now qemu-guest-agent
        qemu-ga --block-rpcs=guest-exec & until [ -e /run/enough ]; do sleep 0.2; done; kill \$!; wait
        systemctl unmask --runtime qemu-guest-agent; systemctl start qemu-guest-agent"' || true
    refuses() { ask debian '{execute: "guest-exec", arguments: {path: "true"}}' 2>&1 | grep disabled; }
    wait_until refuses
    run cuda-ab run --simulate domain:debian
    ask debian '{execute: "guest-file-open", arguments: {path: "/run/enough", mode: "w"}}' || true
    wait_until has_booted debian
    verdict 3
    has '^INCOMPLETE .*agent is set to refuse exec'
}

@test "domain: no agent, and no channel for one, are named" {
    for case in '<channel type="unix"><target type="virtio" name="org.qemu.guest_agent.0"/></channel>:no qemu-guest-agent answers' \
        ':has no channel named'; do
        virsh -q create /dev/stdin <<<"<domain type='qemu'><name>bare</name><memory>32768</memory>
            <os><type>hvm</type></os><devices>${case%:*}</devices></domain>"
        run cuda-ab run --simulate domain:bare
        virsh -q destroy bare
        verdict 3
        has "^INCOMPLETE .*${case##*:}"
    done
}

@test "domain: a guest that is destroyed mid-run is named, with its lines so far" {
    start_waiting domain:debian
    virsh -q destroy debian
    finish_waiting
    verdict 1
    has '^FAILED A .*the guest was destroyed or shut down during the run. Its console'
    grep -q 'CHECK smiley pass' saved/a.txt
}

@test "domain: one that is shut off is started only with --start, and shut down again" {
    run cuda-ab run --simulate domain:debian
    verdict 3
    has 'is shut off. --start starts it'
    state_is 'shut off'
    run cuda-ab run --simulate --probes smiley --start domain:debian
    verdict 0
    [ "$(virsh -q domstate --reason debian)" = 'shut off (shutdown)' ]
}
