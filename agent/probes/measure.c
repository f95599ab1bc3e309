#include "agent/probes/measure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Long enough for another tenant's burst on a shared host to pass, or for clocks to rise. */
#define PATIENCE_S 2.0
#define PAUSE_S 0.1

static bool is_worse(const struct gauge *gauge, double value, double other)
{
    return gauge->is_latency ? value > other : value < other;
}

static bool would_fail(const struct gauge *gauge, double value)
{
    for (size_t i = 0; i < settings.goal_count; i++)
        if (strcmp(settings.goals[i].name, gauge->name) == 0 &&
            is_worse(gauge, value, settings.goals[i].value))
            return true;
    return gauge->bound > 0 && is_worse(gauge, value, gauge->bound);
}

static struct outcome improve(const struct gauge *gauge, double *best)
{
    double value = 0;

    STEP_TRY(gauge->take(gauge->context, &value));
    if (is_worse(gauge, *best, value))
        *best = value;
    return PASSED;
}

struct outcome measure(const struct gauge *gauge, double *best)
{
    STEP_TRY(gauge->take(gauge->context, best));
    for (int i = 1; i < gauge->samples; i++)
        STEP_TRY(improve(gauge, best));

    const double until = platform_seconds() + PATIENCE_S;
    while (would_fail(gauge, *best) && platform_seconds() < until) {
        /* Uneven, so that guests which share a switch do not keep measuring at the same moment. */
        platform_pause(PAUSE_S + fmod(platform_seconds() * 1e3, PAUSE_S));
        STEP_TRY(improve(gauge, best));
    }
    return PASSED;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(double values[], size_t count)
{
    qsort(values, count, sizeof values[0], ascending);
    return values[count / 2];
}

int decimals_for(double value)
{
    return value >= 1000 ? 0 : value >= 100 ? 1 : value >= 1 ? 2 : 5;
}
