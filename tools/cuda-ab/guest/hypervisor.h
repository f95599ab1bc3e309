/*
 * libvirt, and one transient domain on it. With no URI, libvirt's QEMU driver runs inside this
 * process, in the workspace: that needs no daemon and no privilege, and starts soonest.
 */
#pragma once

#include "agent/common/deadline.h"
#include "guest/workspace.h"

typedef struct hypervisor Hypervisor;

/* Call before any thread exists. */
void hypervisor_set_environment(void);

bool hypervisor_kvm_works(void);

Hypervisor *hypervisor_connect(const char *uri, const Workspace *workspace,
                               struct deadline deadline, GError **error);
bool hypervisor_start(Hypervisor *hypervisor, const char *xml, struct deadline deadline,
                      GError **error);

/* QEMU's log, where it can be read, or NULL. */
char *hypervisor_log(const Hypervisor *hypervisor);

/* Ends the domain, checks that it is gone, and frees everything. */
bool hypervisor_close(Hypervisor *hypervisor, GError **error);
