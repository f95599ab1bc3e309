# Bash completion for cuda-ab. Commands, options and probes come from the program itself.
# shellcheck shell=bash

# Sets $choices to an option's values. Fails if the option takes a file, or nothing.
_cuda_ab_values() {
    case $2 in
    --format) choices="text json junit prometheus html" ;;
    --level) choices="quick smoke full" ;;
    --probes) choices=$("$1" list | cut -d ' ' -f 1) ;;
    --gpu) choices="all $(grep -ls 0x10de /sys/bus/pci/devices/*/vendor | cut -d / -f 6)" ;;
    *) return 1 ;;
    esac
}

_cuda_ab() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword split choices earlier=
    _init_completion -s -n : || return

    if ((cword == 1)); then
        choices="--help --version $("$1" --help | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p')"
    elif _cuda_ab_values "$1" "$prev"; then
        [[ $cur != *,* ]] || earlier=${cur%,*},
    elif [[ $cur == -* ]]; then
        choices=$("$1" "${words[1]}" --help 2>/dev/null | grep -oE '^  (-., )?--[a-z-]+' | grep -o -- '--.*')
    else
        _filedir
        [[ ${words[1]} == run ]] && choices="local vm"
    fi
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -P "$earlier" -W "$choices" -- "${cur#"$earlier"}")
    __ltrim_colon_completions "$cur"
}

complete -F _cuda_ab cuda-ab
