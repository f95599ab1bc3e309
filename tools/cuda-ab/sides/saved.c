#include "sides/saved.h"

#include <json-c/json.h>

#include "base/files.h"
#include "lines/extract.h"
#include "store/format.h"

typedef json_object Json;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Json, json_object_put)

static bool append_within_limit(const char *data, size_t size, void *string)
{
    return append_to_string(data, size, string) && ((GString *)string)->len <= EXTRACT_MAX_BYTES;
}

static bool read_file(const char *path, GString *text, GError **error)
{
    if (unpack(path, 0, TO_THE_END, append_within_limit, text, error))
        return true;
    if (text->len <= EXTRACT_MAX_BYTES)
        return false;
    g_clear_error(error);
    return fail(error, EXIT_UNJUDGED, "%s is larger than %zu MiB: cut it down to the probe's run",
                path, EXTRACT_MAX_BYTES >> 20);
}

static bool load_output(struct side_result *side, const char *path, GError **error)
{
    if (!read_file(path, side->raw, error))
        return false;
    side->output = output_parse(side->raw->str, side->raw->len, error);
    g_prefix_error(error, "cannot use %s: ", path);
    return side->output != NULL;
}

static Json *member(const Json *object, const char *key, enum json_type type)
{
    Json *value = json_object_object_get(object, key);

    return json_object_is_type(value, type) ? value : NULL;
}

static bool load_run(struct side_result *side, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, RUN_FILE, NULL);
    g_autoptr(GString) text = g_string_new(NULL);

    if (!read_file(path, text, error)) {
        g_prefix_error(error, "%s is not a saved run: ", folder);
        return false;
    }
    g_autoptr(Json) run = json_tokener_parse(text->str);
    const Json *format = member(run, "format", json_type_int);
    const Json *code = member(run, "exit_code", json_type_int);
    const Json *sides = member(run, "sides", json_type_array);
    if (json_object_get_int(format) > RUN_FORMAT)
        return fail(error, EXIT_UNJUDGED, "%s has format %d, and this cuda-ab reads up to %d", path,
                    json_object_get_int(format), RUN_FORMAT);
    const size_t count = sides ? json_object_array_length(sides) : 0;
    /* A run whose cards were all refused has no sides. */
    if (!format || !code || !sides || count > MAX_SIDES ||
        (count == 0 && json_object_get_int(code) == EXIT_PASSED))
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
