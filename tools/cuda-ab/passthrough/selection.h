/* From --gpu to the cards that this run may use, locked for as long as the selection lives. */
#pragma once

#include "agent/common/deadline.h"
#include "compare/result.h"
#include "passthrough/cards.h"
#include "sides/request.h"

typedef struct selection {
    struct cards all;     /* those with a host side come first */
    struct cards on_host; /* only those */
    GArray *locks;
} Selection;

/*
 * A card that is refused becomes a finding, and the others stay. With hand_over false no guest is
 * to have them, and so nothing is locked or refused. NULL means that nothing could be judged.
 */
Selection *selection_make(const struct request *request, bool hand_over, Result *result,
                          struct deadline deadline, GError **error);
void selection_free(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)

/* --expect-gpus, for a run on this machine's own cards. */
void selection_count_gpus(unsigned expected, Result *result);
