#include "store/store.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/paths.h"
#include "report/formats.h"
#include "store/format.h"

#define MAX_NAMESAKES 1000

/* A link is followed, since the folder is put in place by renaming. */
static char *resolve(const char *folder)
{
    char *real = realpath(folder, NULL);

    return real ? real : g_canonicalize_filename(folder, NULL);
}

static char *make_staging(const char *folder, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    g_autofree char *staging = g_build_filename(parent, ".cuda-ab-partial-XXXXXX", NULL);

    if (g_mkdir_with_parents(parent, 0777) == 0 && g_mkdtemp_full(staging, 0777))
        return g_steal_pointer(&staging);
    (void)fail_errno(error, "cannot save the run in %s", parent);
    return NULL;
}

bool store_check(const char *folder, GError **error)
{
    g_autofree char *path = resolve(folder);
    g_autoptr(GDir) existing = g_dir_open(path, 0, NULL);

    if (existing ? g_dir_read_name(existing) != NULL : access(path, F_OK) == 0)
        return fail(error, EXIT_UNJUDGED,
                    "%s is already there, and a run never overwrites anything. Give --out a new or "
                    "empty folder",
                    folder);
    g_autofree char *staging = make_staging(path, error);
    return staging && rmdir(staging) == 0;
}

static bool write_file(const char *folder, const char *name, const char *data, size_t size,
                       GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return g_file_set_contents_full(path, size ? data : "", (gssize)size,
                                    G_FILE_SET_CONTENTS_DURABLE, 0666, error);
}

static bool write_side(const char *folder, const struct side_result *side, GError **error)
{
    const char letter = g_ascii_tolower(side->letter);
    g_autofree char *lines = g_strdup_printf(RUN_LINES_FILE, letter);
    bool written = write_file(folder, lines, side->raw->str, side->raw->len, error);

    for (unsigned i = 0; written && i < side->attachments->len; i++) {
        const struct attachment *attachment = side->attachments->pdata[i];
        g_autofree char *name = g_strdup_printf(RUN_ATTACHMENT_FILE, letter, attachment->name);

        written = write_file(folder, name, g_bytes_get_data(attachment->data, NULL),
                             g_bytes_get_size(attachment->data), error);
    }
    return written;
}

static char *default_folder(const Result *result)
{
    g_autofree char *parent = runs_path();
    g_autofree char *time = g_date_time_format(result->started, "%Y%m%dT%H%M%SZ");
    g_autofree char *label = g_strndup(result->label, 64);

    g_strcanon(label, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-", '_');
    return g_strdup_printf("%s/%s-%s", parent, time, label);
}

/* rename() replaces an empty folder and nothing else. A run that lost the race gets "NAME.2". */
static char *publish(const char *staging, const char *folder, GError **error)
{
    for (unsigned attempt = 1; attempt <= MAX_NAMESAKES; attempt++) {
        g_autofree char *name =
            attempt == 1 ? g_strdup(folder) : g_strdup_printf("%s.%u", folder, attempt);

        if (rename(staging, name) == 0)
            return g_steal_pointer(&name);
        if (errno != ENOTEMPTY && errno != EEXIST && errno != ENOTDIR && errno != EBUSY)
            break;
    }
    (void)fail_errno(error, "cannot save the run as %s", folder);
    return NULL;
}

bool store_save(Result *result, const char *folder, GError **error)
{
    g_autofree char *path = folder ? resolve(folder) : default_folder(result);
    g_autofree char *staging = make_staging(path, error);

    if (!staging)
        return false;
    g_autofree char *json = json_of_result(result);
    bool written = write_file(staging, RUN_FILE, json, strlen(json), error);
    for (unsigned i = 0; written && i < result->side_count; i++)
        written = write_side(staging, &result->sides[i], error);
    result->saved_in = written ? publish(staging, path, error) : NULL;
    if (!result->saved_in)
        remove_tree(staging);
    return result->saved_in != NULL;
}
