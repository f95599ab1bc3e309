/* Cards coming to a running guest, and leaving it. */
#pragma once

#include "guest/hypervisor.h"
#include "passthrough/cards.h"

bool hotplug_attach(Hypervisor *hypervisor, const struct cards *cards, struct deadline deadline,
                    GError **error);

/* Done only when the guest has let go of every one. */
bool hotplug_detach(Hypervisor *hypervisor, const struct cards *cards, struct deadline deadline,
                    GError **error);
