/* Gets the user's compute-sanitizer to a side that has none. It is not ours to ship. */
#pragma once

#include "sides/side.h"

/*
 * Sets *tool to its path on the side if it was copied. If neither machine has one, that is for the
 * probe to report. `program` is the probes' path on the side.
 */
bool sanitizer_provide(struct side *side, char *program, struct deadline deadline, char **tool,
                       GError **error);
