#!/usr/bin/env bats
# The probe programs by themselves.
load ../common

@test "the stand-alone smiley prints the H100's lines and nothing else" {
    "$BUILD/tests/smiley-sim" >out.txt
    diff <(tail -n +2 "$H100") <(tail -n +2 out.txt)
    grep -qxE 'DEVICE Simulated GPU cc=[0-9.]+ sm=[0-9]+ mem=[0-9]+' out.txt
}

@test "every probe of the default level passes on the simulated device" {
    run cuda-probe-sim
    verdict 0
    for probe in pci smiley vram link dma latency compute jit overrun bounds assert health; do
        has "^CHECK $probe pass$"
    done
    has '^CHECK peer skip '
    lacks '^CHECK (burn|sanitizer)'
    has '^BAD_READ caught=yes error=700$'
    has '^ASSERT rc=710 expected=4 others=0$'
}

@test "only the probes that are named, or of the level, run" {
    run cuda-probe-sim bounds
    verdict 0
    [ "$(grep ^CHECK <<<"$output")" = "CHECK bounds pass" ]
    run cuda-probe-sim --level quick
    has '^CHECK smiley pass'
    [ "$(grep -c ^CHECK <<<"$output")" = 2 ]
}

@test "every probe fails on a flipped bit, and on a failed allocation" {
    for fault in bitflip alloc; do
        for probe in smiley vram link dma latency compute jit burn overrun bounds assert; do
            run cuda-probe-sim --simulate=$fault $probe
            verdict 1
            has "^CHECK $probe fail "
        done
    done
}

@test "wrong sums are counted, and draw no picture" {
    run cuda-probe-sim --simulate=bitflip smiley
    has '^VADD passes=4 n=32768 bad=4 '
    lacks '^RESULT|#'
}

@test "a failed allocation is followed by MEMINFO and CUDA_ERROR" {
    run cuda-probe-sim --simulate=alloc smiley
    has '^MALLOC bytes=131072 rc=2$'
    has '^MEMINFO free=0 total=[0-9]+$'
    has '^CUDA_ERROR out of memory at line [0-9]+$'
}

@test "a crash or a hang fails that probe, and the rest still run" {
    for fault in crash hang; do
        run cuda-probe-sim --simulate=$fault --timeout 4
        verdict 1
        has '^CHECK smiley fail (crashed: Segmentation fault|hung: killed after)'
        [ "$(grep -cE '^CHECK (overrun|bounds|assert) pass$' <<<"$output")" = 3 ]
    done
}

@test "every GPU gets a block, and one bad GPU does not hide the others" {
    run cuda-probe-sim --simulate-gpus 3 --simulate=lost-assert
    verdict 1
    [ "$(grep -c '^DEVICE ' <<<"$output")" = 3 ]
    [ "$(grep '^CHECK assert' <<<"$output" | cut -d ' ' -f 3 | xargs)" = "pass pass fail" ]
}

@test "a GPU on the bus that CUDA does not list is a failure" {
    run cuda-probe-sim --simulate-gpus 2 --simulate=no-device
    verdict 1
    has '^MISSING pci=0000:02:00.0 '
    has '^CHECK assert pass$'
}

@test "probes share a process, and those that ruin theirs get their own" {
    strace -f -qq -e trace=write -e signal=none -o trace cuda-probe-sim >/dev/null
    writer() { grep "write(1, \"$1 " trace | cut -d ' ' -f 1; }
    [ "$(for tag in DEVICE VADD VRAM COMPUTE SQUARE SEARCH; do writer $tag; done | sort -u | wc -l)" = 1 ]
    [ "$(for tag in VADD BAD_READ ASSERT RECOVERY; do writer $tag; done | sort -u | wc -l)" = 4 ]
}

@test "bad usage is exit 2" {
    for words in nonesuch --level=huge --timeout=0 --simulate=gremlin --nonesuch STATUS; do
        run cuda-probe-sim $words
        verdict 2
    done
}

@test "output that cannot be written is no pass" {
    run -2 sh -c 'cuda-probe-sim >/dev/full'
}

@test "the real probes need only glibc" {
    [ -x "$BUILD/cuda-probe" ] || skip "no nvcc"
    for program in cuda-probe smiley; do
        run readelf -d "$BUILD/$program"
        has 'NEEDED.*libc\.so'
        lacks 'NEEDED.*(stdc|gcc_s|cuda)'
    done
    run file -L "$BUILD/cuda-ab-agent"
    has 'statically linked'
}

@test "with no driver the real probes name the true cause" {
    [ -x "$BUILD/cuda-probe" ] || skip "no nvcc"
    if /sbin/ldconfig -p | grep -q libcuda.so.1; then skip "this machine has a driver"; fi
    for program in cuda-probe smiley; do
        run $program
        verdict 1
        has '^CUDA_INIT rc=35 no NVIDIA driver is installed'
    done
    run cuda-probe --simulate
    verdict 2
}

@test "the guest's init refuses to run on a host" {
    run -2 cuda-ab-agent
    has 'only as PID 1'
}
