/* The fields that say how fast a card is: every rate and latency of lines/schema.c, numbered. */
#pragma once

#include "lines/output.h"

struct metric {
    char *name; /* "LINK.h2d" */
    const struct line_kind *line;
    const struct field_kind *field;
    struct field_kind tolerance; /* the field, or what --config made of it */
};

/* The first call fixes them, so it comes after config_load(). */
unsigned metric_count(void);
const struct metric *metric_at(unsigned index);

/* Whether the first value is the slower. Never if either is NaN. */
bool metric_slower(const struct metric *metric, double value, double other);

/* The slower of the two, or the one that is not NaN. */
double metric_slowest(const struct metric *metric, double value, double other);

/* The slowest that the GPU's lines give, or NaN. */
double metric_of_gpu(const struct metric *metric, const struct gpu *gpu);
