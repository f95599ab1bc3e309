/* The appliance guest as libvirt's domain XML. */
#pragma once

#include "appliance/appliance.h"

struct definition {
    const char *name;
    const Appliance *appliance;
    const char *agent_socket; /* we listen on both, and QEMU connects */
    const char *console_socket;
    bool kvm;
    bool ends_itself; /* no daemon stands by to end QEMU after the guest stops */
};

char *definition_xml(const struct definition *definition);
