/*
 * A built image is the appliance's disk, an ISO 9660 file, with a manifest, the kernel and the
 * initramfs on it as well. It holds no program of cuda-ab's: the init is added at each boot, so an
 * image outlives the release that built it.
 */
#pragma once

#include "appliance/appliance.h"
#include "appliance/contents.h"

#define IMAGE_FORMAT 1

bool image_write(const Contents *contents, bool open_modules, const char *scratch, const char *path,
                 GError **error);

/* Whether the file is meant to be one, whole or not. */
bool image_is_ours(const char *path);

/* The manifest as "key=value" words, or NULL for an image that this release cannot boot. */
char *image_describe(const char *path, GError **error);

/* Writes what QEMU needs beside the disk into the folder. */
Appliance *image_open(const char *path, const char *folder, GError **error);
