/* Finds the signs of the table in a line, at a cost that does not grow with the table. */
#pragma once

#include "causes/table.h"

#define ADDRESS_SIZE sizeof "0000:00:00.0"

typedef struct matcher Matcher;

/* It lasts only as long as the call that receives it. */
struct match {
    const struct sign *sign;
    const struct cause_kind *kind; /* NULL for a sign that belongs to no one cause */
    const char *line;
    size_t start;
    const struct rule_state *state;
};

typedef void (*match_fn)(const struct match *match, void *context);

Matcher *matcher_new(void);
void matcher_free(Matcher *matcher);

void matcher_scan(Matcher *matcher, const char *line, size_t length, match_fn receive,
                  void *context);

/* The pattern's group "n", or -1. */
long match_number(const struct match *match);

void match_add_facts(const struct match *match, GHashTable *facts);

/* The first PCI address in a line, in sysfs's spelling. False, and untouched, if there is none. */
bool matcher_find_address(Matcher *matcher, const char *line, char address[static ADDRESS_SIZE]);

/* The texts between a pattern's backquotes. */
GPtrArray *pattern_literals(const char *pattern);
