#!/usr/bin/env bats
# Saved runs: writing them, and using them as sides.
load ../common

@test "a run is saved with its raw lines and its verdict" {
    run cuda-ab run --simulate=bitflip --label 'rack "7" <é>' --out deep/er/run local local
    verdict 1
    cuda-probe-sim | cmp - deep/er/run/a.txt
    [ "$(jq -c '[.format, .label, .simulated, .verdict, .exit_code]' deep/er/run/run.json)" = \
        '[1,"rack \"7\" <é>",true,"fail",1]' ]
    jq -e '.findings[] | select(.field == "VADD.bad" and .a == "0" and .b == "4")' deep/er/run/run.json
    [ "$(ls -A deep/er)" = run ]
}

@test "without --out it is saved in the state folder, under a safe name" {
    run cuda-ab run --simulate --label ../../up local
    verdict 0
    has "^SAVED $XDG_STATE_HOME/cuda-ab/runs/[0-9]{8}T[0-9]{6}Z-\.\._\.\._up$"
}

@test "an empty folder is used, and anything else is refused before the run" {
    mkdir out
    run cuda-ab run --simulate --out out/ local
    verdict 0
    cp out/run.json before.json
    touch file
    for out in out file file/below; do
        run cuda-ab run --simulate --out $out local
        verdict 2
        lacks '^A '
    done
    cmp out/run.json before.json
}

@test "runs that race for one name are all kept" {
    for i in 1 2 3 4 5 6; do
        cuda-ab run --simulate local >"$i.txt" &
    done
    wait
    [ "$(find "$XDG_STATE_HOME" -name run.json | wc -l)" = 6 ]
}

@test "a saved run, its run.json and a run's printed output are all baselines" {
    cuda-ab run --simulate --out base local local >printed.txt
    for baseline in base base/run.json base/a.txt printed.txt; do
        run cuda-ab run --simulate $baseline local
        verdict 0
        run cuda-ab run --simulate=lost-assert $baseline local
        verdict 1
        has '^DIFF ASSERT.rc a=710 b=0 '
    done
}

@test "a run that failed does not pass when it is read back" {
    cuda-probe-sim | sed 's/sm=4/sm=5/' >other.txt
    run cuda-ab run --simulate --out failed other.txt local
    verdict 1
    echo "$output" >printed.txt
    for saved in failed printed.txt; do
        run cuda-ab diff $saved $saved
        verdict 1
    done
}

@test "a simulated run is no baseline for a real card" {
    cuda-ab run --simulate --out simulated local
    run cuda-ab diff simulated "$H100"
    verdict 2
    has '^ERROR A this side is simulated'
    has '^SIMULATED '
}

@test "a damaged or newer run is refused by name" {
    cuda-ab run --simulate --out good local
    for damage in 'echo "{" >bad/run.json' 'echo "[]" >bad/run.json' 'rm bad/run.json' \
        'rm bad/a.txt' 'jq ".format = 99" good/run.json >bad/run.json'; do
        rm -rf bad && cp -r good bad && eval "$damage"
        run cuda-ab diff good bad
        verdict 2
        has 'bad/(run.json|a.txt)'
    done
}

@test "--format json prints the document that is saved" {
    cuda-ab run --simulate --format json --label 'STATUS OK' --out saved local >printed.json
    cmp printed.json saved/run.json
    [ "$(jq -r .label printed.json)" = "STATUS OK" ]
    run -1 grep STATUS printed.json
}

@test "format 1, as saved on an H100, opens whole" {
    run cuda-ab diff "$FIXTURES/run-h100/a.txt" "$FIXTURES/run-h100"
    verdict 0
    [ "$(grep -cE '^B CHECK (smiley|overrun|bounds|assert) pass$' <<<"$output")" = 4 ]
    lacks SIMULATED
    run cuda-ab diff "$H100" "$FIXTURES/run-h100"
    verdict 0
    has '^NOTE B gpu0 ran on this side only.*overrun, bounds, assert'
}
