#include "appliance/libraries.h"

#include <stdlib.h>

#include "appliance/contents.h"
#include "base/files.h"
#include "base/paths.h"
#include "images/appliance.h"

#define LOADER "/lib64/ld-linux-x86-64.so.2"

/*
 * The loader is asked where the names lead, so that ld.so.cache, LD_LIBRARY_PATH and each library's
 * own needs all count. It passes over a name that it cannot find, and runs none of their code.
 */
static bool add_resolved(GPtrArray *items, char **names, char **libcuda, struct deadline deadline,
                         GError **error)
{
    g_autofree char *program = program_path("cuda-probe-sim", error);
    g_autofree char *list = g_strjoinv(" ", names);
    g_autoptr(GString) listing = g_string_new(NULL);
    g_autoptr(GRegex) entry =
        g_regex_new("^\t([^ /]+) => (/.*) \\(0x", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!program)
        return false;
    const char *argv[] = {LOADER, "--list", "--preload", list, program, NULL};
    const struct ending ending = process_run((char **)argv, deadline, append_to_string, listing);
    if (ending.kind != ENDED_EXIT || ending.value != 0)
        return fail(error, EXIT_UNJUDGED, LOADER " could not list the guest's libraries: %s",
                    listing->str);
    for (g_regex_match(entry, listing->str, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *source = g_match_info_fetch(match, 2);
        g_autofree char *path = g_build_filename(APPLIANCE_LIBRARIES, name, NULL);

        items_add(items, ITEM_FILE, path, source);
        if (libcuda && g_str_equal(name, "libcuda.so.1"))
            *libcuda = realpath(source, NULL);
    }
    return true;
}

bool libraries_add(GPtrArray *items, char **driver_version, struct deadline deadline,
                   GError **error)
{
    static const char *const names[] = {APPLIANCE_GLIBC_NAMES, APPLIANCE_DRIVER_NAMES, NULL};
    static const char *const stems[] = {APPLIANCE_VERSIONED_DRIVER_NAMES};
    g_autofree char *libcuda = NULL;

    *driver_version = NULL;
    items_add(items, ITEM_FILE, LOADER, LOADER);
    if (!add_resolved(items, (char **)names, &libcuda, deadline, error))
        return false;
    if (!libcuda)
        return true;

    /* Every packaging makes libcuda.so.1 a link to libcuda.so.<version>. */
    const char *ending = g_strrstr(libcuda, ".so.");
    *driver_version = g_strdup(ending ? ending + strlen(".so.") : "unknown");
    g_auto(GStrv) versioned = g_new0(char *, G_N_ELEMENTS(stems) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(stems); i++)
        versioned[i] = g_strconcat(stems[i], *driver_version, NULL);
    return add_resolved(items, versioned, NULL, deadline, error);
}
