#include "compare/metrics.h"

#include <math.h>

#include "compare/rules.h"
#include "lines/config.h"

static void *list_metrics(void *unused)
{
    GArray *metrics = g_array_new(false, false, sizeof(struct metric));

    (void)unused;
    for (const struct line_kind *line = line_kinds; line->tag; line++) {
        for (size_t i = 0; i < SCHEMA_MAX_FIELDS && line->fields[i].key; i++) {
            const struct field_kind *field = &line->fields[i];

            if (field->rule != RULE_RATE && field->rule != RULE_LATENCY)
                continue;
            const struct metric metric = {g_strconcat(line->tag, ".", field->key, NULL), line,
                                          field, config_for_ours(line, field->key)};
            g_array_append_val(metrics, metric);
        }
    }
    return metrics;
}

static const GArray *metrics(void)
{
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, list_metrics, NULL);
}

unsigned metric_count(void)
{
    return metrics()->len;
}

const struct metric *metric_at(unsigned index)
{
    return &g_array_index(metrics(), struct metric, index);
}

bool metric_slower(const struct metric *metric, double value, double other)
{
    return metric->field->rule == RULE_RATE ? value < other : value > other;
}

double metric_slowest(const struct metric *metric, double value, double other)
{
    return metric->field->rule == RULE_RATE ? fmin(value, other) : fmax(value, other);
}

double metric_of_gpu(const struct metric *metric, const struct gpu *gpu)
{
    double slowest = (double)NAN;

    for (unsigned i = 0; i < gpu->lines->len; i++) {
        const struct line *line = gpu->lines->pdata[i];
        const char *text = line->kind == metric->line ? line_value(line, metric->field->key) : NULL;

        if (text)
            slowest = metric_slowest(metric, slowest, rule_number(text));
    }
    return slowest;
}
