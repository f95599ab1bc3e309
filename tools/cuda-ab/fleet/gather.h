/* From folders of saved runs to hosts. */
#pragma once

#include "fleet/fleet.h"

/* Fails only for a folder that was named and is not there. Anything else is listed as damaged. */
bool fleet_gather(Fleet *fleet, GStrv folders, bool with_details, GError **error);
