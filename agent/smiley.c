/* The stand-alone probe: copy it to any guest and run it. */
#include "agent/harness/plan.h"

int main(int argc, char **argv)
{
    const struct plan plan = {
        .probes = {[PROBE_smiley] = &smiley_probe},
        .brief = true,
        .timeout_ms = PLAN_DEFAULT_TIMEOUT_MS,
    };

    if (argc > 1)
        return line_usage_error("takes no arguments, but was given '%s'", argv[1]);
    return plan_run(&plan);
}
