/* Runs chosen probes on every GPU. */
#pragma once

#include "agent/harness/probe.h"

#define PLAN_DEFAULT_TIMEOUT_MS 600000

struct plan {
    const struct probe *probes[PROBE_COUNT]; /* NULL for one that was not chosen */
    struct cards cards;                      /* none: every GPU */
    bool deliberate_faults;
    bool named; /* the user chose the probes, so they run even on a busy GPU */
    bool brief; /* the stand-alone smiley: no line but its own, unless something fails */
    long timeout_ms;
};

/* Returns the exit code. */
int plan_run(const struct plan *plan);
