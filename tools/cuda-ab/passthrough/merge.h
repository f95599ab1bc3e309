/* Several guests are one side. Their lines are joined into what one guest with every card prints.
 */
#pragma once

#include "compare/result.h"
#include "passthrough/cards.h"

struct part {
    const struct cards *cards;
    const struct side_result *result; /* of its last boot */
};

/* Sets the side's raw text and its output. A card whose guest printed nothing still gets a block.
 */
void merge_parts(const struct part parts[], unsigned count, struct side_result *side);
