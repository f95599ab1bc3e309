#!/bin/sh
# Writes the man page from the program's own help, so that the two cannot differ.
# Usage: deploy/man.sh CUDA-AB
set -eu
export LC_ALL=C.UTF-8

as_roff() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e 's/…/.../g' -e "s/^[.']/\\\\\\&&/" | awk '
        function heading(text) { print ".PP\n" text; part = text }
        /^Usage:/ { part = "usage"; next }
        /^Help Options:/ { part = "help"; next }
        /^Application Options:/ { part = "options"; next }
        /^Examples?:/ { print ".PP\n" $0 "\n.RS\n.nf"; part = "examples"; next }
        /^$/ { if (part == "examples") print ".fi\n.RE"; part = ""; fresh = 1; next }
        part == "help" { next }
        { sub(/^ +/, "") }
        part == "usage" { print ".B " $0; next }
        part == "options" { at = index($0, "  "); print ".TP\n.B " substr($0, 1, at - 1)
                            $0 = substr($0, at); sub(/^ +/, "") }
        part == "" && !fresh && /^[A-Z]/ { print ".br" }
        part == "" && fresh { print ".PP"; fresh = 0 }
        { print }
        END { if (part == "examples") print ".fi\n.RE" }'
}

version=$("$1" --version)
cat <<END
.TH CUDA\\-AB 1 $(date -u -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}" +%F) "$version" "User Commands"
.SH NAME
cuda\\-ab \\- smoke test for GPU passthrough
END
cat <<'END'
.SH SYNOPSIS
.B cuda\-ab
.I COMMAND
.RI [ OPTION ...]
.br
.B cuda\-ab \-\-help
|
.B \-\-version
.SH DESCRIPTION
.B cuda\-ab
runs CUDA probes on the host (side A) and in a freshly booted guest (side B), and compares what they
print. Text output ends in
.B STATUS OK
or
.BR "STATUS FAIL" ,
and no other line has that word.
.SH COMMANDS
END
for command in $("$1" --help | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p'); do
    echo ".SS $command"
    "$1" "$command" --help | as_roff
done
cat <<'END'
.SH EXIT STATUS
.TP
.B 0
Everything that was asked for ran and passed.
.TP
.B 1
A check failed, the sides differ, a cause was found, or a host needs attention.
.TP
.B 2
Nothing could be judged.
.TP
.B 3
Nothing failed, but something could not run.
.SH FILES
.TP
.I /var/lib/cuda\-ab/runs
Saved runs. A user other than root has them under
.IR ~/.local/state .
.TP
.I /var/cache/cuda\-ab
The guest's cache. A user other than root has it under
.IR ~/.cache .
.TP
.I /etc/cuda\-ab
The nightly run's allow\-list and hooks.
.SH SEE ALSO
.BR virsh (1),
and the manual in
.I share/doc/cuda\-ab
under the installation's prefix.
END
