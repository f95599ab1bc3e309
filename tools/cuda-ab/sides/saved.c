#include "sides/saved.h"

#include "base/files.h"
#include "lines/extract.h"
#include "store/format.h"
#include "store/load.h"

static bool load_output(struct side_result *side, const char *path, GError **error)
{
    if (!unpack_within(path, EXTRACT_MAX_BYTES, side->raw, error)) {
        if (side->raw->len > EXTRACT_MAX_BYTES)
            g_prefix_error(error, "cut the log down to the probe's run: ");
        return false;
    }
    side->output = output_parse(side->raw->str, side->raw->len, error);
    g_prefix_error(error, "cannot use %s: ", path);
    return side->output != NULL;
}

static bool load_run(struct side_result *side, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, RUN_FILE, NULL);
    g_autoptr(Json) run = store_load(path, error);

    if (!run) {
        if (access(path, F_OK) != 0)
            g_prefix_error(error, "%s is not a saved run: ", folder);
        return false;
    }
    const Json *code = json_object_object_get(run, "exit_code");
    const size_t count = json_length(json_object_object_get(run, "sides"));
    /* A run whose cards were all refused has no sides. */
    if (count == 0 && json_object_get_int(code) == EXIT_PASSED)
        return fail(error, EXIT_UNJUDGED, "%s is damaged", path);

    g_autofree char *name = g_strdup_printf(RUN_LINES_FILE, (int)('a' + count - 1));
    g_autofree char *lines = g_build_filename(folder, name, NULL);
    const int verdict = json_object_get_int(code);
    if (verdict == EXIT_PASSED)
        return load_output(side, lines, error);
    /* Whatever its last side printed, a run that did not pass is not a passing side. */
    load_output(side, lines, NULL);
    (void)fail(&side->trouble,
               verdict == EXIT_UNJUDGED || verdict == EXIT_INCOMPLETE ? verdict : EXIT_FAILED,
               "the saved run %s did not pass: it ended with exit %d", folder, verdict);
    return true;
}

bool saved_load(struct side_result *side, GError **error)
{
    const bool is_folder = g_file_test(side->name, G_FILE_TEST_IS_DIR);

    if (is_folder || g_str_equal(basename(side->name), RUN_FILE)) {
        g_autofree char *folder = is_folder ? g_strdup(side->name) : g_path_get_dirname(side->name);

        side->description = g_strdup("saved run");
        return load_run(side, folder, error);
    }
    side->description = g_strdup("saved output");
    return load_output(side, g_str_equal(side->name, "-") ? "/dev/stdin" : side->name, error);
}
