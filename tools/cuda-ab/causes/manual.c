#include "causes/manual.h"

#include "base/words.h"
#include "causes/matcher.h"
#include "causes/xid.h"

#define MAX_PHRASES 4
#define LAST_XID 255

static void append_cell(GString *page, const char *template)
{
    g_autofree char *text = facts_fill(NULL, template);
    g_autofree char *escaped = replace_all(text, "|", "\\|");

    g_string_append_printf(page, " %s |", escaped);
}

/* A sign's longest literal is the nearest thing to its message. */
static char *phrase_of(const struct sign *sign)
{
    g_autoptr(GPtrArray) literals = pattern_literals(sign->pattern);
    const char *longest = "";

    for (unsigned i = 0; i < literals->len; i++)
        if (strlen(literals->pdata[i]) > strlen(longest))
            longest = literals->pdata[i];
    return g_strstrip(g_strdup(longest));
}

static void add_phrase(GPtrArray *phrases, const struct sign *sign)
{
    g_autofree char *phrase = phrase_of(sign);
    g_autofree char *code = g_strdup_printf("`%s`", phrase);

    if (phrases->len < MAX_PHRASES &&
        !g_ptr_array_find_with_equal_func(phrases, code, g_str_equal, NULL))
        g_ptr_array_add(phrases, g_steal_pointer(&code));
}

static void append_evidence(GString *page, const struct cause_kind *kind)
{
    g_autoptr(GPtrArray) phrases = g_ptr_array_new_with_free_func(g_free);

    for (const struct sign *sign = kind->signs; sign && sign->pattern; sign++)
        add_phrase(phrases, sign);
    for (const struct sign *sign = context_signs; sign->pattern; sign++)
        if (sign_fits(sign, kind))
            add_phrase(phrases, sign);
    g_ptr_array_add(phrases, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)phrases->pdata);
    g_string_append_printf(page, " %s |", list);
}

static void append_xids(GString *page)
{
    g_string_append(page, "\n## Xids\n\nAn Xid with no cause is reported as a `NOTE`, and does not "
                          "fail. One that is not listed is `unknown`.\n\n"
                          "| Xid | Cause | Meaning |\n| --- | --- | --- |\n");
    for (unsigned number = 0; number <= LAST_XID; number++) {
        const struct xid *xid = xid_find(number);

        if (!xid || xid->first != number)
            continue;
        g_string_append_printf(page, "| %u", number);
        if (xid->last > number)
            g_string_append_printf(page, " to %u", xid->last);
        g_string_append_printf(page, xid->cause ? " | `%s` | %s |\n" : " | %s | %s |\n",
                               xid->cause ? xid->cause : "none", xid->meaning);
    }
}

char *causes_manual(void)
{
    GString *page = g_string_new(
        "# Causes\n\n"
        "`make docs` writes this page from the code's table, with `cuda-ab explain --causes`. A "
        "report "
        "has\nthe real address, group or name where this page has capitals. The evidence is a "
        "sample "
        "of the words\nthat are looked for: [Explaining a failure](explain.md) says how they are "
        "weighed.\n\n"
        "| Id | Evidence | What is wrong | What to do |\n| --- | --- | --- | --- |\n");
    const struct cause_kind *kind = NULL;

    for (size_t i = 0; (kind = cause_kind_at(i)); i++) {
        g_string_append_printf(page, "| `%s` |", kind->id);
        append_evidence(page, kind);
        append_cell(page, kind->text);
        append_cell(page, kind->fix);
        g_string_append_c(page, '\n');
    }
    append_xids(page);
    return g_string_free(page, false);
}
