/*
 * The one way out for text. What passes through cannot move the cursor, start a line or spell
 * STATUS, so neither a guest nor a file name can imitate the verdict.
 */
#pragma once

#include "base/error.h"

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_GOOD,
    STYLE_BAD,
    STYLE_WARNING,
    STYLE_SMILEY,
};

bool print_to_terminal(void);

/* Adds to the current line. The style shows only on a terminal, and not with NO_COLOR. */
G_GNUC_PRINTF(2, 3) void print(enum style style, const char *format, ...);
void print_end_line(void);

/* On a terminal: shows the current line until the next one replaces it. */
void print_transient(void);

/* For a whole document that is in a format of its own. */
void print_document(const char *text);

/* To standard error. The message may have several lines. */
void print_problem(const char *message);

/* Each returns the exit code, which is no pass if the output could not be written. */
int print_done(enum exit_code code);
int print_status(enum exit_code code);
int print_refusal(const GError *error);
