/* Writes a list of struct item as a file that a kernel can use. Neither needs root. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

bool pack_initramfs(const GPtrArray *items, const char *path, GError **error);
bool pack_disk(const GPtrArray *items, const char *path, GError **error);
bool pack_labelled_disk(const GPtrArray *items, const char *label, const char *path,
                        GError **error);

/* Writes part of a file as another, uncompressed if it is compressed. */
bool copy_file(const char *source, off_t offset, off_t size, const char *destination,
               GError **error);
