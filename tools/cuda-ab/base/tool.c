#include "base/tool.h"

#include "base/files.h"
#include "base/lifetime.h"
#include "lines/text.h"

#define QUOTED_LINES 6
#define QUOTED_LINE_LENGTH 200
#define SEARCHED_BYTES 65536

char *tool_path(const char *name, GError **error)
{
    static const char *const folders[] = {"", "/usr/sbin/", "/sbin/"};

    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *candidate = g_strconcat(folders[i], name, NULL);
        char *path = g_find_program_in_path(candidate);

        if (path)
            return path;
    }
    (void)fail(error, EXIT_UNJUDGED, "%s is needed, and is not installed", name);
    return NULL;
}

static void keep_line(char *line, void *lines)
{
    if (*g_strstrip(line))
        g_ptr_array_add(lines, g_strndup(line, QUOTED_LINE_LENGTH));
}

char *last_lines(const char *text, size_t size, unsigned count)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    struct splitter splitter = splitter_new(keep_line, lines);
    const size_t skipped = size > SEARCHED_BYTES ? size - SEARCHED_BYTES : 0;

    if (size > 0)
        splitter_feed(&splitter, text + skipped, size - skipped);
    splitter_finish(&splitter);
    const unsigned first = lines->len > count ? lines->len - count : 0;
    g_ptr_array_add(lines, NULL);
    return g_strjoinv(" | ", (char **)lines->pdata + first);
}

char *tool_output(const char *const argv[], struct deadline deadline, GError **error)
{
    g_auto(GStrv) words = g_strdupv((char **)argv);
    g_autoptr(GString) output = g_string_new(NULL);
    char *path = tool_path(argv[0], error);

    if (!path)
        return NULL;
    g_free(words[0]);
    words[0] = path;
    const struct ending ending = process_run(words, deadline, append_to_string, output);
    if (ending.kind == ENDED_EXIT && ending.value == 0)
        return g_string_free(g_steal_pointer(&output), false);
    if (ending.kind == ENDED_TIMED_OUT || ending.kind == ENDED_CANCELLED) {
        g_autofree char *what = g_strconcat(basename(argv[0]), " finished", NULL);

        fail_wait(error, ending.kind == ENDED_TIMED_OUT ? WAIT_TIMED_OUT : WAIT_CANCELLED, what);
        return NULL;
    }
    /* A compiler's first error is the cause, and is far from the end. */
    const char *first = strstr(output->str, " error: ");
    g_autofree char *said = first ? last_lines(first, strcspn(first, "\n"), 1)
                                  : last_lines(output->str, output->len, QUOTED_LINES);
    (void)fail(error, EXIT_UNJUDGED, "%s failed: %s", basename(argv[0]),
               ending.kind == ENDED_UNSTARTED ? g_strerror(ending.value) : said);
    return NULL;
}

bool tool_run(const char *const argv[], struct deadline deadline, GError **error)
{
    g_autofree char *output = tool_output(argv, deadline, error);

    return output != NULL;
}
