#include "base/list.h"

#include "base/files.h"

#define MAX_LIST_BYTES ((size_t)16 << 20)

static char *decoded(const GString *bytes)
{
    const bool wide =
        g_str_has_prefix(bytes->str, "\xff\xfe") || g_str_has_prefix(bytes->str, "\xfe\xff");

    if (wide)
        return g_convert(bytes->str, (gssize)bytes->len, "UTF-8", "UTF-16", NULL, NULL, NULL);
    if (!g_utf8_validate_len(bytes->str, bytes->len, NULL))
        return NULL;
    return g_strdup(bytes->str + (g_str_has_prefix(bytes->str, "\xef\xbb\xbf") ? 3 : 0));
}

GStrv list_read(const char *path, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    if (!unpack_within(path, MAX_LIST_BYTES, bytes, error))
        return NULL;
    g_autofree char *text = decoded(bytes);
    if (!text) {
        (void)fail(error, EXIT_UNJUDGED, "%s is not text in UTF-8 or UTF-16", path);
        return NULL;
    }
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    for (GStrv line = lines; *line; line++) {
        /* As in a shell, # begins a comment only at the start of a word. */
        for (char *c = *line; *c; c++) {
            if (*c == '#' && (c == *line || g_ascii_isspace(c[-1]))) {
                *c = '\0';
                break;
            }
        }
        if (*g_strstrip(*line) && g_hash_table_add(seen, *line))
            g_strv_builder_add(names, *line);
    }
    return g_strv_builder_end(names);
}
