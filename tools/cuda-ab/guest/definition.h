/* Our own guests as libvirt's domain XML. */
#pragma once

#include "appliance/appliance.h"
#include "guest/machine.h"
#include "guest/xml.h"
#include "passthrough/cards.h"
#include "sides/request.h"

/* What a whole system gets beyond what its cards need. */
#define SYSTEM_MEMORY_MIB 2048

/* cards is NULL for none. */
xmlDoc *definition_of_appliance(const Machine *machine, const Appliance *appliance,
                                const struct cards *cards, const struct request *request);

/* As a user would define it, with the disk as it is: disk/copy.h makes it a throwaway, with cards.
 */
xmlDoc *definition_of_disk(const Machine *machine, const char *path, const char *format, bool uefi,
                           const struct cards *cards, const struct request *request);
