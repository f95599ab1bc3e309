#include "appliance/fabric.h"

#include "appliance/contents.h"
#include "appliance/libraries.h"
#include "base/files.h"
#include "base/tool.h"
#include "images/appliance.h"

bool fabric_add(GPtrArray *items, const char *program, const char *data_directory,
                const char *driver_version, struct deadline deadline, GError **error)
{
    g_autofree char *said =
        tool_output((const char *[]){program, "--version", NULL}, deadline, error);

    if (!said)
        return false;
    g_auto(GStrv) words = g_strsplit_set(g_strstrip(said), " :\n", -1);
    if (!g_strv_contains((const char *const *)words, driver_version))
        return fail(error, EXIT_UNJUDGED,
                    "Fabric Manager must be of the driver's version, %s, but it says: %.200s",
                    driver_version, said);
    if (!libraries_add_needed(items, program, deadline, error))
        return false;
    items_add(items, ITEM_FILE, APPLIANCE_FABRIC_MANAGER, program);

    g_autoptr(GPtrArray) files = find_paths(data_directory, "*");
    for (unsigned i = 0; i < files->len; i++) {
        g_autofree char *path =
            g_build_filename(APPLIANCE_FABRIC_DATA, basename(files->pdata[i]), NULL);

        if (g_file_test(files->pdata[i], G_FILE_TEST_IS_REGULAR))
            items_add(items, ITEM_FILE, path, files->pdata[i]);
    }
    return true;
}
