/* A folder for our programs on a machine that is not ours. */
#pragma once

#include "sides/request.h"

#define SCRATCH_FOUND "CUDA-AB-SCRATCH "
#define SCRATCH_NONE 73 /* the script's exit code when no folder will do */

/*
 * For sh. It takes the KiB that are needed as $1, sets $dir, and prints SCRATCH_FOUND, the
 * machine's boot ID and the folder. It passes over folders that are full or noexec, and leaves
 * $first in it, empty and executable. It is one line
 * with no apostrophe, backslash or !, so that it gets through any login shell.
 */
#define SCRATCH_SCRIPT                                                                             \
    "umask 077; why=; dir=; "                                                                      \
    "for parent in \"${TMPDIR:-/tmp}\" /var/tmp /dev/shm \"${HOME:-/root}\" /run; do "             \
    "room=$(stat -f -c \"%a * %S / 1024\" \"$parent\" 2>/dev/null) || continue; "                  \
    "if [ $(($room)) -lt \"$1\" ]; then why=\"$why, $parent is full\"; continue; fi; "             \
    "dir=$(mktemp -d \"$parent/cuda-ab.XXXXXX\" 2>/dev/null) || "                                  \
    "{ why=\"$why, $parent cannot be written\"; continue; }; "                                     \
    "true >\"$dir/$first\" && chmod u+x \"$dir/$first\" && [ -x \"$dir/$first\" ] && break; "      \
    "rm -rf \"$dir\"; dir=; why=\"$why, $parent is noexec\"; "                                     \
    "done; "                                                                                       \
    "[ -n \"$dir\" ] || { echo \"no folder can take $1 KiB of programs:${why#,}\" >&2; "           \
    "exit " G_STRINGIFY(SCRATCH_NONE) "; }; "                                                      \
                                      "read -r boot </proc/sys/kernel/random/boot_id; "            \
                                      "echo \"" SCRATCH_FOUND "${boot:-unknown} $dir\"; "

/* The script's $1: room for the request's programs, the agent, and so many bytes more. */
char *scratch_needed_kib(const struct request *request, size_t more);

/* Reads what the script printed. False if that line is not in the text, whole. */
bool scratch_parse(const char *text, char **boot_id, char **directory);
