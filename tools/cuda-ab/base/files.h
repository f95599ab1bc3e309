/* Folders, locks and compressed files. */
#pragma once

#include <archive.h>
#include <sys/types.h>
#include <unistd.h>

#include "agent/common/process.h"
#include "base/error.h"

/* g_auto(Fd) closes a file descriptor. */
typedef int Fd;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Fd, close, -1)

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_free)

#define TO_THE_END ((off_t)-1)

/* Never follows a link. */
void remove_tree(const char *path);

/* What a pattern matches under a folder whose own name is taken literally, in version order. */
GPtrArray *find_paths(const char *directory, const char *pattern);

/* An flock, which the kernel releases however its holder dies. */
enum wait_result lock_until(int fd, struct deadline deadline);

/* Streams part of a file, uncompressed if it is compressed. False too if the receiver stops it. */
bool unpack(const char *path, off_t offset, off_t size, output_fn receive, void *context,
            GError **error);

/* A whole file, uncompressed. Past the limit it fails, and the text is longer than that. */
bool unpack_within(const char *path, size_t limit, GString *text, GError **error);

/* A receiver that appends to a GString. */
bool append_to_string(const char *data, size_t size, void *string);

/* A receiver that keeps nothing. */
bool discard_output(const char *data, size_t size, void *unused);

/* A file's bytes as gzip would write them at its fastest, or NULL. */
GBytes *gzip_file(const char *path, GError **error);
