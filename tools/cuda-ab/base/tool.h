/* Other people's programs: qemu-img, depmod, make. */
#pragma once

#include "agent/common/deadline.h"
#include "base/error.h"

/* Looks on the PATH and in the sbin folders. A name with a slash is taken as it is. */
char *tool_path(const char *name, GError **error);

/* Runs it, and returns what it printed. Any exit but 0 is an error that quotes the last lines. */
char *tool_output(const char *const argv[], struct deadline deadline, GError **error);
bool tool_run(const char *const argv[], struct deadline deadline, GError **error);

/* The last lines that are not blank, as plain ASCII on one line, for a message. */
char *last_lines(const char *text, size_t size, unsigned count);
