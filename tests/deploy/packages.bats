#!/usr/bin/env bats
# What is shipped, as a user gets it.
load ../common
load hosts

VERSION=$(cuda-ab --version | cut -d ' ' -f 2)
DEB=$BUILD/dist/cuda-ab_$VERSION-1_amd64.deb

@test "lintian accepts the package" {
    run -0 lintian --fail-on error,warning --allow-root "$DEB"
}

@test "installed from the package, it boots a guest, and its units are sound but not enabled" {
    need_root
    cp "$DEB" .
    on_host deb dpkg --install "$PWD"/*.deb
    run on_host deb cuda-ab run --simulate --probes smiley
    verdict 0
    has '^SIDE B vm: QEMU guest'
    has '^SAVED /var/lib/cuda-ab/runs/'
    run -0 on_host deb systemd-analyze verify cuda-ab-nightly.service cuda-ab-nightly.timer
    lacks cuda-ab
    run -1 on_host deb systemctl is-enabled cuda-ab-nightly.timer
    has '^disabled'
    on_host deb dpkg --purge cuda-ab
    on_host deb test ! -e /usr/lib/cuda-ab
}

@test "installed from a git URL, it boots a guest with the clone gone" {
    mkdir origin
    tar -C "$TOP" --exclude ./build --exclude ./.git -cf - . | tar -C origin -xf -
    git -C origin init -q
    git -C origin add -A
    git -C origin -c user.name=test -c user.email=test@example.invalid commit -qm 'The tree under test'
    git clone -q "file://$PWD/origin" clone
    # As when the user built the real probes, and sudo then finds no nvcc.
    install -D -t clone/build "$BUILD/release/cuda-probe"
    env -u MAKEFLAGS -u BUILD make -s -j"$(nproc)" -C clone install NVCC= CFLAGS=-O0 PREFIX="$PWD/opt"
    rm -rf clone origin
    run opt/bin/cuda-ab run --simulate --probes smiley
    verdict 0
    has '^SIDE B vm: QEMU guest'
    [ -x opt/lib/cuda-ab/cuda-probe ]
    grep -qF "ExecStart=$PWD/opt/bin/cuda-ab " opt/lib/systemd/system/cuda-ab-nightly.service
}

@test "make install keeps to DESTDIR, and make uninstall takes every file out again" {
    in_stage() { env -u MAKEFLAGS make -s -C "$TOP" BUILD="${BUILD#"$TOP"/}" NVCC= DESTDIR="$PWD/a stage" PREFIX=/opt/x "$1"; }
    in_stage install
    [ "$(readlink "a stage/opt/x/bin/cuda-ab")" = ../lib/cuda-ab/cuda-ab ]
    [ -f "a stage/opt/x/share/cuda-ab/ansible/fleet.yml" ]
    in_stage uninstall
    [ -z "$(find "a stage" ! -type d)" ]
}

@test "the tarball's probes are CUDA 12's, and start on glibc 2.28 with no other library" {
    tar -xzf "$BUILD/dist/cuda-ab-probes-$VERSION-x86_64.tar.gz" --strip-components 1
    grep -q 'release 12\.' "$BUILD/release/obj/nvcc-version"
    old=$("$TOP/tools/setup.sh" --data)/cuda/x86_64-conda-linux-gnu/sysroot/lib64
    for program in cuda-probe smiley; do
        run -0 readelf -d $program
        lacks 'R(UN)?PATH'
        run -0 "$old/ld-2.28.so" --library-path "$old" --list ./$program
        run -1 grep -vF -e "$old/" -e linux-vdso <<<"$output"
        # With no driver, this is as far as they can go.
        LD_BIND_NOW=1 run "$old/ld-2.28.so" --library-path "$old" ./$program
        has '^STATUS (OK|FAIL)$'
    done
}

@test "the man page has every command and option, and sets without a warning" {
    MANWIDTH=200 LC_ALL=C.UTF-8 run -0 --separate-stderr man --warnings -l "$BUILD/cuda-ab.1"
    # shellcheck disable=SC2154 # bats sets it
    [ -z "$stderr" ]
    for command in run diff doctor explain report nightly image list clean; do
        has "^ +cuda-ab $command "
        for option in $(cuda-ab $command --help | grep -oE -- ' --[a-z-]+' | grep -v -- '--help'); do
            has "$option"
        done
    done
    has '^ +cuda-ab run --simulate=bitflip  '
}

@test "bash completes commands, options and their values" {
    completions() {
        # shellcheck disable=SC2016 # the inner shell's variables
        bash -c 'source /usr/share/bash-completion/bash_completion && source "$0"
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE=$* COMP_POINT=${#COMP_LINE}
            _cuda_ab cuda-ab 2>/dev/null
            echo "${COMPREPLY[*]}"' "$TOP/deploy/completion.bash" cuda-ab "$@"
    }
    mkdir last-week
    [ "$(completions rep)" = report ]
    [ "$(completions report --st)" = --stale ]
    [ "$(completions run --conn)" = --connect ]
    [ "$(completions diff --format j)" = "json junit" ]
    [ "$(completions run --probes smiley,bo)" = smiley,bounds ]
    [ "$(completions run l)" = "last-week local" ]
}
