/* What the throwaway guests share, whatever they boot. */
#pragma once

#include "guest/machine.h"
#include "sides/side.h"

/* A side's state. */
struct vm {
    Machine *machine;
    bool ends_itself; /* its init is our agent, and ends the guest when we hang up */
    bool responsive;
};

/* Refuses a guest that would have no GPU, real or simulated. */
bool vm_check_cards(const struct side *side, GError **error);

/* Refuses guests whose cards, with so much more for each guest, need more than the host can spare.
 */
bool vm_check_memory(const struct side *side, unsigned more_mib, GError **error);

char *vm_put(struct side *side, const char *path, struct deadline deadline, GError **error);
bool vm_run(struct side *side, char *const argv[], struct deadline deadline, output_fn receive,
            void *context, struct ending *ending, GError **error);
bool vm_close(struct side *side, GError **error);
