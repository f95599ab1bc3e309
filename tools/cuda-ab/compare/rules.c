#include "compare/rules.h"

#include <math.h>

#include "lines/output.h"

/* NaN for anything but a finite decimal number, so that every comparison with it is false. */
static double number(const char *text)
{
    char *end = NULL;
    const double value = g_ascii_strtod(text, &end);

    return g_ascii_isdigit(*text) && *end == '\0' && isfinite(value) ? value : (double)NAN;
}

bool rule_holds(const struct field_kind *field, const char *a, const char *b)
{
    switch (field->rule) {
    case RULE_EXACT:
        return g_str_equal(a, b);
    case RULE_NEAR:
        return fabs(number(a) - number(b)) <= field->limit * number(a);
    case RULE_RATE:
        return number(b) >= field->limit * number(a);
    case RULE_LATENCY:
        return number(b) <= field->limit * number(a);
    default:
        return true;
    }
}

const char *rule_answer(const struct field_kind *field)
{
    return field->rule == RULE_COUNTER ? "0" : field->answer;
}

bool rule_excuses(const struct field_kind *field, const char *value)
{
    return field->optional &&
           (g_strcmp0(value, VALUE_UNSUPPORTED) == 0 || g_strcmp0(value, VALUE_UNTESTED) == 0);
}

bool rule_rejects(const struct field_kind *field, const char *value)
{
    const bool numeric =
        field->rule == RULE_NEAR || field->rule == RULE_RATE || field->rule == RULE_LATENCY;

    return numeric && isnan(number(value));
}

static unsigned row_length(const GPtrArray *picture, unsigned row)
{
    return row < picture->len ? (unsigned)strlen(picture->pdata[row]) : 0;
}

struct picture_difference pictures_differ(const GPtrArray *a, const GPtrArray *b)
{
    struct picture_difference difference = {0};

    for (unsigned row = 0; row < MAX(a->len, b->len); row++) {
        const unsigned columns = MAX(row_length(a, row), row_length(b, row));

        for (unsigned column = 0; column < columns; column++) {
            if (picture_inked(a, row, column) != picture_inked(b, row, column) &&
                difference.cells++ == 0) {
                difference.row = row;
                difference.column = column;
            }
        }
    }
    return difference;
}
