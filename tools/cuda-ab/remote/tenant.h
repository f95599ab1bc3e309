/* Somebody's libvirt domain: finding it, starting it if we may, and leaving it as it was. */
#pragma once

#include <libvirt/libvirt.h>

#include "agent/common/deadline.h"
#include "base/error.h"

typedef struct tenant Tenant;

/* uri is NULL for libvirt's default. It must be released even if it cannot be reached. */
Tenant *tenant_new(const char *uri, const char *name);
bool tenant_reach(Tenant *tenant, bool may_start, struct deadline deadline, GError **error);

virDomainPtr tenant_domain(const Tenant *tenant);
bool tenant_was_started(const Tenant *tenant);

/* What its serial console has said since it was reached. NULL if that could not be opened. */
GBytes *tenant_console(Tenant *tenant);

/* Shuts it down if it was started, and hangs up. */
bool tenant_release(Tenant *tenant, GError **error);
