#include "appliance/pack.h"

#include <archive_entry.h>
#include <fcntl.h>

#include "appliance/contents.h"
#include "base/files.h"

typedef struct archive_entry Entry;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Entry, archive_entry_free)

#define WRITE_BLOCK (1 << 20)

static bool count_bytes(const char *data, size_t size, void *total)
{
    (void)data;
    *(size_t *)total += size;
    return true;
}

static bool write_bytes(const char *data, size_t size, void *writer)
{
    return archive_write_data(writer, data, size) == (la_ssize_t)size;
}

static bool stream_item(const struct item *item, output_fn receive, void *context, GError **error)
{
    if (item->kind == ITEM_FILE)
        return unpack(item->source, 0, TO_THE_END, receive, context, error);
    return item->kind != ITEM_TEXT || receive(item->source, strlen(item->source), context);
}

static bool write_item(struct archive *writer, const struct item *item, GError **error)
{
    static const unsigned types[] = {[ITEM_DIRECTORY] = AE_IFDIR,
                                     [ITEM_FILE] = AE_IFREG,
                                     [ITEM_LINK] = AE_IFLNK,
                                     [ITEM_TEXT] = AE_IFREG};
    g_autoptr(Entry) entry = archive_entry_new();
    size_t size = 0;

    /* The header holds the size, and only reading a compressed file tells that. */
    if (!stream_item(item, count_bytes, &size, error))
        return false;
    archive_entry_set_pathname(entry, item->path + 1);
    archive_entry_set_mode(entry, types[item->kind] | 0755);
    archive_entry_set_nlink(entry, 1);
    archive_entry_set_size(entry, (la_int64_t)size);
    if (item->kind == ITEM_LINK)
        archive_entry_set_symlink(entry, item->source);
    return archive_write_header(writer, entry) == ARCHIVE_OK &&
           stream_item(item, write_bytes, writer, error);
}

static bool pack(struct archive *writer, const GPtrArray *items, const char *path, GError **error)
{
    g_autoptr(GError) reading = NULL;

    archive_write_set_bytes_per_block(writer, WRITE_BLOCK);
    bool written = archive_write_open_filename(writer, path) == ARCHIVE_OK;
    for (unsigned i = 0; written && i < items->len; i++)
        written = write_item(writer, items->pdata[i], &reading);
    if (written && archive_write_close(writer) == ARCHIVE_OK)
        return true;
    if (reading && !archive_error_string(writer))
        return fail(error, EXIT_UNJUDGED, "%s", reading->message);
    return fail(error, EXIT_UNJUDGED, "cannot write %s: %s (%s)", path,
                archive_error_string(writer), g_strerror(archive_errno(writer)));
}

bool pack_initramfs(const GPtrArray *items, const char *path, GError **error)
{
    g_autoptr(Archive) writer = archive_write_new();

    archive_write_set_format_cpio_newc(writer);
    return pack(writer, items, path, error);
}

bool pack_labelled_disk(const GPtrArray *items, const char *label, const char *path, GError **error)
{
    g_autoptr(Archive) writer = archive_write_new();

    /* Rock Ridge, which is on by default, carries the long names, the modes and the links. */
    archive_write_set_format_iso9660(writer);
    archive_write_set_options(writer, "!joliet");
    archive_write_set_format_option(writer, NULL, "volume-id", label);
    return pack(writer, items, path, error);
}

bool pack_disk(const GPtrArray *items, const char *path, GError **error)
{
    return pack_labelled_disk(items, "APPLIANCE", path, error);
}

struct writer {
    int fd;
    int failure;
};

static bool write_out(const char *data, size_t size, void *context)
{
    struct writer *writer = context;

    if (write_all(writer->fd, data, size, deadline_in(G_MAXINT, -1)) != WAIT_OK)
        writer->failure = errno;
    return writer->failure == 0;
}

bool copy_file(const char *source, off_t offset, off_t size, const char *destination,
               GError **error)
{
    g_auto(Fd) fd = open(destination, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    struct writer writer = {.fd = fd, .failure = fd < 0 ? errno : 0};

    if (fd >= 0 && unpack(source, offset, size, write_out, &writer, error))
        return true;
    if (writer.failure == 0)
        return false;
    g_clear_error(error);
    errno = writer.failure;
    return fail_errno(error, "cannot write %s", destination);
}
