#include "image/inputs.h"

#include <archive_entry.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/lifetime.h"
#include "base/tool.h"

#define READ_BLOCK (1 << 20)

static void add_tree(GPtrArray *inputs, const char *path)
{
    struct stat status;

    if (lstat(path, &status) < 0)
        return;
    if (S_ISREG(status.st_mode))
        g_ptr_array_add(inputs, g_strdup(path));
    if (!S_ISDIR(status.st_mode))
        return;
    g_autoptr(GPtrArray) children = find_paths(path, "*");
    for (unsigned i = 0; i < children->len; i++)
        add_tree(inputs, children->pdata[i]);
}

static void move_under(struct archive_entry *entry, const char *folder)
{
    const char *target = archive_entry_hardlink(entry);
    g_autofree char *path = g_build_filename(folder, archive_entry_pathname(entry), NULL);
    g_autofree char *link = target ? g_build_filename(folder, target, NULL) : NULL;

    archive_entry_copy_pathname(entry, path);
    archive_entry_copy_hardlink(entry, link);
    archive_entry_set_perm(entry, archive_entry_perm(entry) | S_IRWXU);
}

static bool extract(const char *path, const char *folder, GError **error)
{
    g_autoptr(Archive) reader = archive_read_new();
    struct archive_entry *entry = NULL;

    archive_read_support_filter_all(reader);
    archive_read_support_format_ar(reader);
    archive_read_support_format_cpio(reader);
    archive_read_support_format_tar(reader);
    int status = archive_read_open_filename(reader, path, READ_BLOCK);
    while (status == ARCHIVE_OK && !lifetime_interrupted() &&
           (status = archive_read_next_header(reader, &entry)) == ARCHIVE_OK) {
        move_under(entry, folder);
        status = archive_read_extract(
            reader, entry, ARCHIVE_EXTRACT_SECURE_NODOTDOT | ARCHIVE_EXTRACT_SECURE_SYMLINKS);
    }
    if (lifetime_interrupted())
        return fail_wait(error, WAIT_CANCELLED, "all was unpacked");
    if (status != ARCHIVE_EOF)
        return fail(error, EXIT_UNJUDGED, "cannot unpack %s as a .run, .deb, .rpm or tar file: %s",
                    path, archive_error_string(reader) ? archive_error_string(reader) : "damaged");
    return true;
}

static bool is_script(const char *path)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    char start[2];

    return read(fd, start, sizeof start) == sizeof start && memcmp(start, "#!", sizeof start) == 0;
}

static bool unpack_into(const char *path, const char *folder, struct deadline deadline,
                        GError **error)
{
    g_autofree char *inner = g_build_filename(folder, "files", NULL);

    /* A .run holds its own decompressor. With this option it installs nothing. */
    if (is_script(path))
        return tool_run((const char *[]){"sh", path, "--extract-only", "--target", inner, NULL},
                        deadline, error);
    if (!extract(path, folder, error))
        return false;
    g_autoptr(GPtrArray) of_deb = find_paths(folder, "data.tar*");
    return of_deb->len == 0 || extract(of_deb->pdata[0], inner, error);
}

static bool add_input(GPtrArray *inputs, const char *given, const char *scratch,
                      struct deadline deadline, GError **error)
{
    g_autofree char *path = realpath(given, NULL);

    if (!path || access(path, R_OK) != 0)
        return fail_errno(error, "cannot read %s", given);
    if (g_file_test(path, G_FILE_TEST_IS_DIR) || g_str_has_prefix(basename(path), "vmlinuz") ||
        g_pattern_match_simple("*.ko", path) || g_pattern_match_simple("*.ko.*", basename(path))) {
        add_tree(inputs, path);
        return true;
    }
    g_autofree char *folder = g_build_filename(scratch, "input-XXXXXX", NULL);
    if (!g_mkdtemp(folder))
        return fail_errno(error, "cannot write to %s", scratch);
    if (!unpack_into(path, folder, deadline, error))
        return false;
    add_tree(inputs, folder);
    return true;
}

GPtrArray *inputs_open(GStrv paths, const char *scratch, struct deadline deadline, GError **error)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);

    for (; paths && *paths; paths++)
        if (!add_input(inputs, *paths, scratch, deadline, error))
            return NULL;
    return g_steal_pointer(&inputs);
}

GPtrArray *inputs_matching(const GPtrArray *inputs, const char *pattern)
{
    GPtrArray *found = g_ptr_array_new();

    for (unsigned i = 0; i < inputs->len; i++)
        if (g_pattern_match_simple(pattern, inputs->pdata[i]))
            g_ptr_array_add(found, inputs->pdata[i]);
    return found;
}

const char *inputs_first(const GPtrArray *inputs, const char *pattern)
{
    g_autoptr(GPtrArray) found = inputs_matching(inputs, pattern);

    return found->len > 0 ? found->pdata[0] : NULL;
}

bool inputs_link(const char *input, const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *target = g_canonicalize_filename(input, NULL);

    return (g_mkdir_with_parents(parent, 0755) == 0 && symlink(target, path) == 0) ||
           fail_errno(error, "cannot make %s", path);
}
