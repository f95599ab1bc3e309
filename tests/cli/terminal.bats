#!/usr/bin/env bats
# What a person sees, read off a real terminal.
load ../common

# Usage: on_screen COLUMNS COMMAND. Sets $output to the screen, and $coloured to it with its colours.
on_screen() {
    local tmux=(tmux -u -f /dev/null -S "$BATS_TEST_TMPDIR/tmux$((++screens))")
    rm -f finished
    LC_ALL=C.UTF-8 "${tmux[@]}" new-session -d -x "$1" -y 100 "$2; touch finished; sleep 60" 3>&-
    eventually test -e finished
    shows_verdict() { "${tmux[@]}" capture-pane -p | grep -q STATUS; }
    eventually shows_verdict
    output=$("${tmux[@]}" capture-pane -p)
    coloured=$("${tmux[@]}" capture-pane -p -e)
    "${tmux[@]}" kill-server
}

@test "a wide terminal shows both smileys in full, and the table" {
    on_screen 150 'cuda-ab run --simulate local local'
    while IFS= read -r row; do
        has "^ {10}$row   ${row%"${row##*#}"}$"
    done < <(grep '#' "$H100")
    has '^smiley +pass +pass$'
    has '^SIMULATED'
    lacks 'probing|^A '
    [[ $coloured == *$'\033['* ]]
}

@test "80 columns hold both smileys" {
    on_screen 80 'cuda-ab run --simulate local local'
    LC_ALL=C.UTF-8 has '^ +[▐█▌]{25,27} +[▐█▌]{25,27}$'
    on_screen 80 'LC_ALL=C cuda-ab run --simulate local local'
    has '^ +[][#]{25,27} +[][#]{25,27}$'
}

@test "NO_COLOR is honoured, and a differing cell shows without colour" {
    on_screen 150 "NO_COLOR=1 cuda-ab diff $H100 $FIXTURES/diff/one-cell-differs.txt"
    has '^ {17}X#{49} +X#{49}$'
    has '^STATUS FAIL$'
    [[ $coloured != *$'\033['* ]]
}

@test "a side with no GPU is shown as such" {
    on_screen 100 'cuda-ab run --simulate=no-device --probes smiley local local'
    has 'no picture'
    has '^device +Simulated GPU +none$'
}
