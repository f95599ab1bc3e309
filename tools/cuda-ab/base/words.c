#include "base/words.h"

#include <stdbool.h>
#include <time.h>

char *replace_all(const char *text, const char *word, const char *replacement)
{
    GString *result = g_string_sized_new(strlen(text));

    for (const char *found = NULL; (found = strstr(text, word)); text = found + strlen(word))
        g_string_append(g_string_append_len(result, text, found - text), replacement);
    return g_string_free(g_string_append(result, text), false);
}

char *defused(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) plain = g_string_new(NULL);

    for (const char *c = valid; *c; c = g_utf8_next_char(c)) {
        const gunichar character = g_utf8_get_char(c);
        const bool unfit = g_unichar_iscntrl(character) || (character | 1) == 0xffff;

        g_string_append_unichar(plain, unfit ? ' ' : character);
    }
    return replace_all(plain->str, "STATUS", "status");
}

char *quoted(const char *text)
{
    g_autofree char *escaped = g_strescape(text, NULL);
    const char *quote = !*text || strpbrk(escaped, " \"\\") ? "\"" : "";

    return g_strconcat(quote, escaped, quote, NULL);
}

struct time_text time_text(int64_t unix_time)
{
    struct time_text result = {""};
    struct tm parts;

    if (gmtime_r(&(time_t){unix_time}, &parts))
        strftime(result.text, sizeof result.text, "%FT%TZ", &parts);
    return result;
}
