/* Writes a list of struct item as a file that a kernel can use. Neither needs root. */
#pragma once

#include "base/error.h"

bool pack_initramfs(const GPtrArray *items, const char *path, GError **error);
bool pack_disk(const GPtrArray *items, const char *path, GError **error);
