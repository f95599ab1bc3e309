/* The appliance for this host, from the cache or built now. */
#pragma once

#include "agent/common/deadline.h"
#include "base/error.h"

typedef struct appliance {
    char *kernel;
    char *initramfs;
    char *disk;
    char *kernel_release;
    char *driver_version; /* NULL when it has no NVIDIA driver */
} Appliance;

Appliance *appliance_get(struct deadline deadline, GError **error);
void appliance_free(Appliance *appliance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Appliance, appliance_free)
