#!/usr/bin/env bats
# The commands that a newcomer types.
load ../common

fresh_make() {
    env -u MAKEFLAGS -u MAKELEVEL -u BUILD make --no-print-directory "$@"
}

@test "make run on a clean copy, with no GPU and no nvcc, boots a guest and says what it did" {
    mkdir clone root
    tar -C "$TOP" --exclude ./build --exclude ./.git -cf - . | tar -C clone -xf -
    CUDA_AB_SYSROOT=$PWD/root XDG_DATA_DIRS=/usr/local/share:$(host_kernel_as_data) \
        run fresh_make -C clone run NVCC=
    verdict 0
    has '^No suitable nvcc'
    has 'no NVIDIA GPU, so this run uses --simulate'
    has '^SIDE B vm: QEMU guest'
    [ ! -e clone/build/cuda-probe ]
}

@test "with a card, make run probes it, boots the simulated guest and prints the --gpu command" {
    fake_device root 0000:41:00.0 0x10de 0x030200 nvidia
    copy_programs bin
    printf '#!/bin/sh\necho "CUDA_ERROR unknown error at line 1"; echo STATUS FAIL; exit 1\n' >bin/cuda-probe
    chmod +x bin/cuda-probe
    CUDA_AB_SYSROOT=$PWD/root XDG_DATA_DIRS=/usr/local/share:$(host_kernel_as_data) \
        run -1 "$TOP/tools/first-run.sh" bin/cuda-ab
    has '^FAILED A CUDA_ERROR unknown error'
    has '^B END ok'
    has 'cuda-ab run --gpu 0000:41:00.0'
    [ "${lines[-1]}" = "STATUS FAIL" ]
}

@test "an nvcc is chosen only if the driver can run what it builds" {
    mkdir -p root/sys/module/nvidia bin
    printf '#!/bin/sh\necho "Cuda compilation tools, release 13.0, V13.0.88"\n' >bin/nvcc
    printf '#!/bin/sh\ncat %s/capability\n' "$PWD" >bin/nvidia-smi
    chmod +x bin/*
    chosen() {
        echo "$1" >root/sys/module/nvidia/version
        echo "$2" >capability
        CUDA_AB_SYSROOT=$PWD/root PATH=$PWD/bin:$PATH "$TOP/tools/find-nvcc.sh"
    }
    [ "$(chosen 580.65.06 9.0)" = "$PWD/bin/nvcc" ]
    [ "$(chosen 575.57.08 9.0)" != "$PWD/bin/nvcc" ]
    [ "$(chosen 580.65.06 7.0)" != "$PWD/bin/nvcc" ]
    [ -z "$(chosen 470.256.02 8.0)" ]
}
