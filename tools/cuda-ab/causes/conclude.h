/* From evidence to causes. */
#pragma once

#include "causes/evidence.h"
#include "compare/result.h"

enum {
    /* Every address is the host's, so one card's cause explains nothing of another's. */
    CONCLUDE_BY_CARD = 1 << 0,
    CONCLUDE_ONLY_KNOWN = 1 << 1,
};

/* Adds the causes to the result, the root first. Adds none if nothing in the logs has failed. */
void conclude(const Evidence *evidence, Result *result, unsigned flags);

/* Adds a note for each thing that looks like a failure, and is none. */
void conclude_harmless(const Evidence *evidence, Result *result);

/* Adds one cause from the table. The facts gain what follows from the device, which may be NULL. */
struct cause *conclude_with(Result *result, const char *id, const char *device, GHashTable *facts);

/* That cause's remedy alone. */
char *conclude_fix(const char *id, const char *device, GHashTable *facts);
