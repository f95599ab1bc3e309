# The tests that every kind of side passes. Each takes the words that name the side to `cuda-ab run`.
# shellcheck disable=SC2034,SC2154,SC2016 # bats's $status and $output; scripts for the far side

# Usage: program NAME SH-LINE...
program() {
    printf '%s\n' '#!/bin/sh' "${@:2}" >"$1"
    chmod +x "$1"
}

# An appliance has no shell. Usage: c_program NAME BODY
c_program() {
    printf '#include <%s.h>\n' stdio stdlib unistd signal | cat - <(echo "int main(int argc, char **argv) { $2; }") |
        cc -O1 -w -o "$1" -x c -
}

# Its name needs quoting everywhere, and it sums itself, so a byte lost on the way shows.
summing_program() {
    c_program "$1" 'FILE *self = fopen(argv[0], "r"); unsigned sum = 0;
        for (int c; (c = getc(self)) != EOF;) sum = sum * 31 + c;
        fputs("noise\n", stderr); printf("SELF sum=%u size=%ld\nSTATUS OK\n", sum, ftell(self))'
    head -c 300000 /dev/urandom >>"$1"
}

passes() {
    local name="it's \$(a) <b>"
    summing_program "$name"
    run cuda-ab run --simulate --probes smiley,assert --exec "$name" --out saved "$@"
    verdict 0
    for side in A B; do
        has "^$side CHECK assert pass$"
        has "^$side EXEC program=\S+ line=SELF $(./"$name" 2>&1 | grep -o 'sum=.*')$"
    done
    [ "$(grep -oE '^[AB] ' <<<"$output" | uniq | xargs)" = "A B" ]
    cuda-ab diff saved/a.txt saved/b.txt
}

fails_in_every_way() {
    c_program exits 'puts("STATUS OK"); return 7'
    c_program dies 'raise(SIGSEGV)'
    c_program endless 'for (;;) puts("more and more and more and more and more and more and more")'
    run cuda-ab run --simulate=bitflip --probes smiley --out saved "$@" \
        --exec exits --exec dies --exec endless
    verdict 1
    has '^FAILED A gpu0 VADD .*bad=4'
    has '^FAILED A exits: it ended with exit code 7'
    has '^FAILED A dies: it was killed: Segmentation fault'
    has '^FAILED A --exec endless: it printed more than 4 MiB'
}

# Leaves a run waiting in a program on the side, and sets $orchestrator.
start_waiting() {
    c_program waits 'puts("WAITING now=1"); fflush(stdout); pause()'
    cuda-ab run --simulate --probes smiley --exec waits --out saved "$@" >out.txt 2>&1 3>&- &
    orchestrator=$!
    wait_until grep -qE 'line=WAITING|^STATUS' out.txt
}

finish_waiting() {
    status=0
    wait "$orchestrator" || status=$?
    orchestrator=
    output=$(<out.txt)
}

stops_when_told() {
    start_waiting "$@"
    kill -TERM "$orchestrator"
    finish_waiting
    verdict 2
    has '^ERROR A --exec waits: interrupted'
}

# The limit has to outlast the side's start, so that only sides that start in seconds take this one.
keeps_its_deadline() {
    c_program waits 'pause()'
    run cuda-ab run --simulate --probes smiley --exec waits --timeout "$@"
    verdict 1
    has '^FAILED A .*time ran out before'
}

end_orchestrator() {
    [[ -z ${orchestrator:-} ]] || kill -KILL "$orchestrator" 2>/dev/null || true
}
