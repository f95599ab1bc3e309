#include "causes/table.h"

const struct cause_kind *cause_kind_at(size_t index)
{
    static const struct cause_kind *const parts[] = {host_causes, card_causes, driver_causes,
                                                     result_causes};

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        for (const struct cause_kind *kind = parts[i]; kind->id; kind++)
            if (index-- == 0)
                return kind;
    return NULL;
}

const struct cause_kind *cause_kind_of(const char *id)
{
    const struct cause_kind *kind = NULL;

    for (size_t i = 0; (kind = cause_kind_at(i)); i++)
        if (g_str_equal(kind->id, id))
            return kind;
    g_error("there is no cause '%s'", id);
}

bool sign_fits(const struct sign *symptom, const struct cause_kind *kind)
{
    const char *found = symptom->fits ? strstr(symptom->fits, kind->id) : NULL;

    return found && (found == symptom->fits || found[-1] == ' ') &&
           strchr(" ", found[strlen(kind->id)]);
}

GHashTable *facts_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

void facts_add(GHashTable *facts, const char *name, const char *value)
{
    if (value && *value && !g_hash_table_contains(facts, name))
        g_hash_table_insert(facts, g_strdup(name), g_strdup(value));
}

char *facts_fill(GHashTable *facts, const char *template)
{
    GString *text = g_string_new(NULL);

    for (const char *open; (open = strchr(template, '{'));) {
        const char *bar = strchr(open, '|');
        const char *close = strchr(bar, '}');
        g_autofree char *name = g_strndup(open + 1, (size_t)(bar - open - 1));
        const char *value = facts ? g_hash_table_lookup(facts, name) : NULL;

        g_string_append_len(text, template, open - template);
        g_string_append_len(text, value ? value : bar + 1, value ? -1 : close - bar - 1);
        template = close + 1;
    }
    return g_string_free(g_string_append(text, template), false);
}
