#include "image/file.h"

#include <archive_entry.h>
#include <fcntl.h>
#include <linux/iso_fs.h>
#include <sys/stat.h>

#include "appliance/kernel.h"
#include "appliance/pack.h"
#include "base/files.h"
#include "base/json.h"
#include "images/appliance.h"

#define LABEL "CUDA_AB_IMAGE"
#define FAST_KERNEL "/boot/kernel"
#define BOOT_IMAGE "/boot/vmlinuz"
#define INITRAMFS "/boot/initramfs"
#define FIRST_DESCRIPTOR (16 * ISOFS_BLOCK_SIZE)
#define MAX_MANIFEST_BYTES 65536

bool image_write(const Contents *contents, bool open_modules, const char *scratch, const char *path,
                 GError **error)
{
    g_autofree char *kernel = g_build_filename(scratch, "kernel", NULL);
    g_autofree char *initramfs = g_build_filename(scratch, "initramfs", NULL);
    g_autoptr(Json) manifest = json_object_new_object();
    const char *const members[][2] = {
        {"kernel", contents->kernel_release},
        {"driver", contents->driver_version},
        {"modules", open_modules ? "open" : "proprietary"},
        {"fabric_manager", contents->has_fabric_manager ? "yes" : "no"},
        {"built_by", CUDA_AB_VERSION},
    };

    json_object_object_add(manifest, "format", json_object_new_int(IMAGE_FORMAT));
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        json_add_text(manifest, members[i][0], members[i][1]);
    items_add(contents->disk, ITEM_TEXT, APPLIANCE_MANIFEST, json_object_to_json_string(manifest));
    items_add(contents->disk, ITEM_FILE, FAST_KERNEL, kernel);
    items_add(contents->disk, ITEM_FILE, BOOT_IMAGE, contents->kernel_image);
    items_add(contents->disk, ITEM_FILE, INITRAMFS, initramfs);
    return kernel_prepare(contents->kernel_image, kernel, error) &&
           pack_initramfs(contents->initramfs, initramfs, error) &&
           pack_labelled_disk(contents->disk, LABEL, path, error);
}

/* How many bytes the image should have, or 0 if it is not ours. */
static off_t stated_size(int fd)
{
    struct iso_primary_descriptor volume;
    uint32_t blocks = 0;

    if (pread(fd, &volume, sizeof volume, FIRST_DESCRIPTOR) != sizeof volume ||
        memcmp(volume.volume_id, LABEL " ", strlen(LABEL " ")) != 0)
        return 0;
    memcpy(&blocks, volume.volume_space_size, sizeof blocks);
    return (off_t)blocks * ISOFS_BLOCK_SIZE;
}

bool image_is_ours(const char *path)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    return stated_size(fd) > 0;
}

/* Returns a reader that stands at the member's data. */
static Archive *find_member(const char *path, const char *name, GError **error)
{
    g_autoptr(Archive) reader = archive_read_new();
    struct archive_entry *entry = NULL;

    archive_read_support_format_iso9660(reader);
    if (archive_read_open_filename(reader, path, 1 << 20) == ARCHIVE_OK)
        while (archive_read_next_header(reader, &entry) == ARCHIVE_OK)
            if (g_strcmp0(archive_entry_pathname(entry), name + 1) == 0)
                return g_steal_pointer(&reader);
    (void)fail(error, EXIT_UNJUDGED, "the image %s is damaged: it has no %s", path, name);
    return NULL;
}

static bool is_whole(const char *path, GError **error)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0)
        return fail_errno(error, "cannot read %s", path);
    const off_t size = stated_size(fd);
    if (size == 0)
        return fail(error, EXIT_UNJUDGED, "%s is not an image that `cuda-ab image` built", path);
    return status.st_size >= size ||
           fail(error, EXIT_UNJUDGED, "the image %s is cut short: it has %ld of its %ld bytes",
                path, status.st_size, size);
}

static Json *read_manifest(const char *path, GError **error)
{
    g_autoptr(Archive) reader =
        is_whole(path, error) ? find_member(path, APPLIANCE_MANIFEST, error) : NULL;
    g_autofree char *text = g_malloc0(MAX_MANIFEST_BYTES + 1);

    if (!reader)
        return NULL;
    archive_read_data(reader, text, MAX_MANIFEST_BYTES);
    g_autoptr(Json) manifest = json_tokener_parse(text);
    const int format = json_object_get_int(json_object_object_get(manifest, "format"));
    if (format > IMAGE_FORMAT)
        (void)fail(error, EXIT_UNJUDGED, "%s has format %d, and this cuda-ab reads up to %d", path,
                   format, IMAGE_FORMAT);
    else if (format < 1 || !json_text(manifest, "kernel") || !json_text(manifest, "driver"))
        (void)fail(error, EXIT_UNJUDGED, "the image %s is damaged: so is its manifest", path);
    else
        return g_steal_pointer(&manifest);
    return NULL;
}

char *image_describe(const char *path, GError **error)
{
    g_autoptr(Json) manifest = read_manifest(path, error);
    struct json_object_iter entry;

    if (!manifest)
        return NULL;
    GString *words = g_string_new(NULL);
    json_object_object_foreachC(manifest, entry) g_string_append_printf(
        words, "%s%s=%s", words->len ? " " : "", entry.key, json_object_to_json_string(entry.val));
    g_string_replace(words, "\"", "", 0);
    return g_string_free(words, false);
}

/* Appends to the destination. */
static bool extract(const char *path, const char *name, const char *destination, GError **error)
{
    g_autoptr(Archive) reader = find_member(path, name, error);
    g_auto(Fd) fd = open(destination, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);

    if (!reader)
        return false;
    if (fd < 0 || fchmod(fd, 0644) < 0)
        return fail_errno(error, "cannot write %s", destination);
    return archive_read_data_into_fd(reader, fd) == ARCHIVE_OK ||
           fail(error, EXIT_UNJUDGED, "cannot copy %s out of %s to %s: %s", name, path, destination,
                g_strerror(archive_errno(reader)));
}

Appliance *image_open(const char *path, const char *folder, GError **error)
{
    g_autoptr(Json) manifest = read_manifest(path, error);
    g_autoptr(GPtrArray) init = items_new();

    if (!manifest)
        return NULL;
    g_autoptr(Appliance) appliance = g_new(Appliance, 1);
    *appliance = (Appliance){
        .kernel = g_build_filename(folder, "kernel", NULL),
        .boot_image = g_build_filename(folder, "vmlinuz", NULL),
        .initramfs = g_build_filename(folder, "initramfs", NULL),
        .disk = g_canonicalize_filename(path, NULL),
        .kernel_release = g_strdup(json_text(manifest, "kernel")),
        .driver_version = g_strdup(json_text(manifest, "driver")),
        .has_fabric_manager = g_strcmp0(json_text(manifest, "fabric_manager"), "yes") == 0,
    };
    /* The kernel unpacks one cpio archive after another. */
    if (contents_add_init(init, error) && pack_initramfs(init, appliance->initramfs, error) &&
        extract(path, INITRAMFS, appliance->initramfs, error) &&
        extract(path, FAST_KERNEL, appliance->kernel, error) &&
        extract(path, BOOT_IMAGE, appliance->boot_image, error))
        return g_steal_pointer(&appliance);
    return NULL;
}
