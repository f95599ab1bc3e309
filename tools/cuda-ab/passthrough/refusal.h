/* Everything that would make a hand-over fail, or hurt somebody. None of this changes anything. */
#pragma once

#include "host/users.h"
#include "passthrough/cards.h"

struct surroundings {
    const Users *users;
    const GPtrArray *in_domains; /* struct domain_device */
    const GPtrArray *chosen;     /* every function that this run wants */
    bool spare_defined;          /* a stopped domain's card is somebody's too */
};

/* The error is EXIT_INCOMPLETE for a card that is in use, and EXIT_FAILED for one that cannot go.
 */
bool card_may_go(const Card *card, const struct surroundings *around, GError **error);
