#include "sides/goals.h"

#include <math.h>

/* Figures are printed rounded, so one that only just meets the limit could still miss it. */
#define MARGIN 0.01

static GMutex withheld;

void goals_withhold(void)
{
    g_mutex_lock(&withheld);
}

void goals_release(void)
{
    g_mutex_unlock(&withheld);
}

static bool is_goal(const struct side *side, const struct line_kind *kind, size_t field)
{
    const enum rule rule = kind->fields[field].rule;

    return side->baseline && (rule == RULE_RATE || rule == RULE_LATENCY) &&
           request_has_probe(side->request, kind->probe);
}

void goals_await(const struct side *side)
{
    for (const struct line_kind *kind = line_kinds; kind->tag; kind++) {
        for (size_t i = 0; i < SCHEMA_MAX_FIELDS; i++) {
            if (is_goal(side, kind, i)) {
                goals_withhold();
                goals_release();
                return;
            }
        }
    }
}

static double hardest(const Output *baseline, const char *tag, const struct field_kind *field)
{
    double best = NAN;

    for (unsigned i = 0; i < baseline->gpus->len; i++) {
        const char *text = gpu_value(baseline->gpus->pdata[i], tag, field->key);
        const double value = text ? g_ascii_strtod(text, NULL) : 0;

        if (value > 0)
            best = field->rule == RULE_RATE ? fmax(best, value) : fmin(best, value);
    }
    return best * field->limit * (field->rule == RULE_RATE ? 1 + MARGIN : 1 - MARGIN);
}

void goals_add_arguments(const struct side *side, GPtrArray *argv)
{
    for (const struct line_kind *kind = line_kinds; kind->tag; kind++) {
        for (size_t i = 0; i < SCHEMA_MAX_FIELDS; i++) {
            char number[G_ASCII_DTOSTR_BUF_SIZE];

            if (!is_goal(side, kind, i) || !side->baseline->output)
                continue;
            const double goal = hardest(side->baseline->output, kind->tag, &kind->fields[i]);
            if (isnormal(goal))
                g_ptr_array_add(
                    argv, g_strdup_printf("--goal=%s.%s=%s", kind->tag, kind->fields[i].key,
                                          g_ascii_formatd(number, sizeof number, "%g", goal)));
        }
    }
}
