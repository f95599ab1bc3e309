/* All that is known of a run. Every report is drawn from this. */
#pragma once

#include "base/error.h"
#include "lines/output.h"

#define MAX_SIDES 2
#define NO_SIDE '\0'
#define NO_GPU (-1)

struct attachment {
    char *name;
    GBytes *data;
};

struct side_result {
    char letter;
    char *name;        /* as the user gave it */
    char *description; /* "QEMU guest under TCG" */
    GString *raw;
    Output *output;         /* NULL if it printed nothing that can be read */
    GError *trouble;        /* what went wrong around the probes, or NULL */
    GPtrArray *attachments; /* struct attachment: evidence for the saved run */
    double seconds;
};

enum finding_kind {
    FINDING_FAILED,     /* one side is wrong by itself */
    FINDING_DIFF,       /* the sides disagree */
    FINDING_ERROR,      /* something could not be judged */
    FINDING_INCOMPLETE, /* something that was asked for could not run */
    FINDING_NOTE,
};

/* Either a sentence, or a field with its two values and perhaps some detail. */
struct finding {
    enum finding_kind kind;
    char side;
    int gpu;
    char *text;
    char *field; /* "DEVICE.sm" */
    char *a, *b;
    enum rule rule;
};

typedef struct result {
    char *label;
    GDateTime *started;
    double seconds;
    bool simulated;
    unsigned side_count;
    struct side_result sides[MAX_SIDES];
    GPtrArray *findings;
    char *saved_in; /* NULL until it is */
} Result;

extern const char *const finding_words[];

Result *result_new(const char *label);
void result_free(Result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Result, result_free)

struct side_result *result_add_side(Result *result, const char *name);

/* Takes the data. */
void side_result_attach(struct side_result *side, const char *name, GBytes *data);

G_GNUC_PRINTF(5, 6)
struct finding *result_add(Result *result, enum finding_kind kind, char side, int gpu,
                           const char *format, ...);
void result_add_error(Result *result, char side, const GError *error);

enum exit_code result_exit_code(const Result *result);
