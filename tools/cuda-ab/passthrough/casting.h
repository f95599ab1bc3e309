/* Which side of a run gets which of this machine's cards. */
#pragma once

#include "passthrough/selection.h"
#include "sides/side.h"

/* First gives back what killed runs left. Without --gpu the selection stays NULL. */
bool casting_select(const struct request *request, GStrv side_names, Result *result,
                    Selection **selection, GError **error);

/* False if --gpu leaves the side no card, so that it drops out of the run. */
bool casting_give_cards(struct side *side, const Selection *selection);

/* After the sides have run: says which cards had no host side, and applies --expect-gpus. */
void casting_review(const struct request *request, const Selection *selection,
                    const struct side sides[], Result *result);
