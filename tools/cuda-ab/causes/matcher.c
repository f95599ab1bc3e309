/*
 * Nearly every line of a journal is of no interest, and must cost next to nothing. Each literal of
 * each pattern is filed under its rarest four characters. One pass over a line looks every four up,
 * and only a pattern whose literal is really there is run, and compiled when that first happens.
 */
#include "causes/matcher.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

#define GRAM 4
#define HASH_BITS 16

/* So that a pattern's ".*" is cheap on a huge line too, it sees only this far around a literal. */
#define REACH 512

struct rule_state {
    const struct sign *sign;
    const struct cause_kind *kind;
    pcre2_code *code;
    pcre2_match_data *data;
    int number_group;
    uint64_t tried_on; /* the line, and the place in it */
    size_t tried_to;
};

struct literal {
    char *text;
    size_t length;
    size_t offset; /* of the characters that it is filed under */
    struct rule_state *rule;
    uint16_t next;
};

struct matcher {
    GPtrArray *rules;
    GArray *literals; /* the first is not used: index 0 ends a chain */
    uint16_t chains[1 << HASH_BITS];
    struct rule_state address;
    uint64_t line;
};

static unsigned hash(const char *text)
{
    uint32_t gram = 0;

    memcpy(&gram, text, GRAM);
    return ((gram | 0x20202020U) * 0x9e3779b1U) >> (32 - HASH_BITS);
}

static size_t rarest_offset(const char *text)
{
    static const char commonest_first[] = " 0e1t:2aoinsrdlc-.u3m4p5f6789h=\"gbvk";
    size_t best = 0;
    size_t best_rarity = 0;

    for (size_t at = 0; at + GRAM <= strlen(text); at++) {
        size_t rarity = 1;

        for (size_t i = at; i < at + GRAM; i++)
            rarity *= 2 + strcspn(commonest_first, (const char[]){g_ascii_tolower(text[i]), 0});
        if (rarity > best_rarity) {
            best = at;
            best_rarity = rarity;
        }
    }
    return best;
}

GPtrArray *pattern_literals(const char *pattern)
{
    g_auto(GStrv) parts = g_strsplit(pattern, "`", -1);
    GPtrArray *literals = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; parts[i]; i++)
        if (i % 2 == 1)
            g_ptr_array_add(literals, g_strdup(parts[i]));
    return literals;
}

static void add_signs(Matcher *matcher, const struct sign *signs, const struct cause_kind *kind)
{
    for (const struct sign *sign = signs; sign && sign->pattern; sign++) {
        g_autoptr(GPtrArray) texts = pattern_literals(sign->pattern);
        struct rule_state *rule = g_new(struct rule_state, 1);

        *rule = (struct rule_state){.sign = sign, .kind = kind};
        g_ptr_array_add(matcher->rules, rule);
        for (unsigned i = 0; i < texts->len; i++) {
            char *text = g_steal_pointer(&texts->pdata[i]);
            const size_t offset = rarest_offset(text);

            g_assert(strlen(text) >= GRAM);
            uint16_t *chain = &matcher->chains[hash(text + offset)];
            const struct literal literal = {text, strlen(text), offset, rule, *chain};
            *chain = (uint16_t)matcher->literals->len;
            g_array_append_val(matcher->literals, literal);
        }
    }
}

static void compile(struct rule_state *rule, const char *pattern)
{
    g_auto(GStrv) parts = g_strsplit(pattern, "`", -1);
    g_autoptr(GString) source = g_string_new(NULL);
    PCRE2_SIZE offset = 0;
    int problem = 0;

    for (size_t i = 0; parts[i]; i++) {
        if (i % 2 == 0)
            g_string_append(source, parts[i]);
        else
            g_string_append_printf(source, "(?%si:\\Q%s\\E)",
                                   strpbrk(parts[i], G_CSET_a_2_z) ? "" : "-", parts[i]);
    }
    rule->code = pcre2_compile((PCRE2_SPTR)source->str, source->len,
                               PCRE2_CASELESS | PCRE2_DUPNAMES, &problem, &offset, NULL);
    if (!rule->code)
        g_error("error %d at %zu in the pattern %s", problem, offset, source->str);
    pcre2_jit_compile(rule->code, PCRE2_JIT_COMPLETE);
    rule->data = pcre2_match_data_create_from_pattern(rule->code, NULL);
    rule->number_group = pcre2_substring_number_from_name(rule->code, (PCRE2_SPTR) "n");
}

static void rule_clear(struct rule_state *rule)
{
    pcre2_match_data_free(rule->data);
    pcre2_code_free(rule->code);
}

Matcher *matcher_new(void)
{
    /* Without its domain, an address looks like a time of day: it counts only where one cannot be.
     */
    static const char address[] =
        "(?|(?:(?<![0-9a-f:])|(?<=PCI:)|(?<=pci_))([0-9a-f]{4,8})[:_]([0-9a-f]{2})[:_]([01][0-9a-f]"
        ")"
        "(?:[._]([0-7])(?![0-9])|(?=[ ):]))"
        "|(?:^ *|device[ =]\\[?|host=)()([0-9a-f]{2}):([01][0-9a-f])\\.([0-7])(?![0-9]))";
    Matcher *matcher = g_new0(Matcher, 1);
    const struct cause_kind *kind = NULL;

    matcher->rules = g_ptr_array_new_with_free_func(g_free);
    matcher->literals = g_array_set_size(g_array_new(false, true, sizeof(struct literal)), 1);
    for (size_t i = 0; (kind = cause_kind_at(i)); i++)
        add_signs(matcher, kind->signs, kind);
    add_signs(matcher, context_signs, NULL);
    compile(&matcher->address, address);
    return matcher;
}

void matcher_free(Matcher *matcher)
{
    for (unsigned i = 0; i < matcher->rules->len; i++)
        rule_clear(matcher->rules->pdata[i]);
    for (unsigned i = 0; i < matcher->literals->len; i++)
        g_free(g_array_index(matcher->literals, struct literal, i).text);
    rule_clear(&matcher->address);
    g_ptr_array_unref(matcher->rules);
    g_array_unref(matcher->literals);
    g_free(matcher);
}

static bool run(const struct rule_state *rule, const char *line, size_t from, size_t to)
{
    return pcre2_match(rule->code, (PCRE2_SPTR)line, to, from, 0, rule->data, NULL) > 0;
}

static bool try_rule(Matcher *matcher, struct rule_state *rule, const char *line, size_t length,
                     size_t at)
{
    if (rule->tried_on == matcher->line &&
        (rule->tried_to == length || at + REACH / 2 < rule->tried_to))
        return false;
    if (!rule->code)
        compile(rule, rule->sign->pattern);
    rule->tried_on = matcher->line;
    rule->tried_to = MIN(length, at + REACH);
    return run(rule, line, at - MIN(at, REACH), rule->tried_to);
}

/* Folding case like this confuses some punctuation, which the pattern then sorts out. */
static bool stands_at(const struct literal *literal, const char *line, size_t length, size_t at)
{
    if (at < literal->offset || at - literal->offset + literal->length > length)
        return false;
    const char *text = line + at - literal->offset;
    for (size_t i = literal->length; i-- > 0;)
        if ((text[i] ^ literal->text[i]) & ~0x20)
            return false;
    return true;
}

void matcher_scan(Matcher *matcher, const char *line, size_t length, match_fn receive,
                  void *context)
{
    const struct literal *literals = &g_array_index(matcher->literals, struct literal, 0);

    matcher->line++;
    for (size_t at = 0; at + GRAM <= length; at++) {
        for (unsigned i = matcher->chains[hash(line + at)]; G_UNLIKELY(i); i = literals[i].next) {
            const struct literal *literal = &literals[i];
            struct rule_state *rule = literal->rule;

            if (!stands_at(literal, line, length, at) || !try_rule(matcher, rule, line, length, at))
                continue;
            receive(&(struct match){rule->sign, rule->kind, line, at - literal->offset, rule},
                    context);
        }
    }
}

long match_number(const struct match *match)
{
    const int group = match->state->number_group;
    const PCRE2_SIZE start =
        group < 0 ? PCRE2_UNSET : pcre2_get_ovector_pointer(match->state->data)[2 * group];

    return start == PCRE2_UNSET ? -1 : strtol(match->line + start, NULL, 10);
}

void match_add_facts(const struct match *match, GHashTable *facts)
{
    const struct rule_state *rule = match->state;
    PCRE2_SPTR names = NULL;
    uint32_t count = 0;
    uint32_t size = 0;

    pcre2_pattern_info(rule->code, PCRE2_INFO_NAMETABLE, &names);
    pcre2_pattern_info(rule->code, PCRE2_INFO_NAMECOUNT, &count);
    pcre2_pattern_info(rule->code, PCRE2_INFO_NAMEENTRYSIZE, &size);
    for (size_t i = 0; i < count; i++) {
        /* An entry is the group's number in two bytes, then its name. */
        PCRE2_SPTR name = names + i * size + 2;
        PCRE2_UCHAR value[256];
        PCRE2_SIZE length = sizeof value;

        if (pcre2_substring_copy_byname(rule->data, name, value, &length) == 0)
            facts_add(facts, (const char *)name, (const char *)value);
    }
}

bool matcher_find_address(Matcher *matcher, const char *line, char address[static ADDRESS_SIZE])
{
    const struct rule_state *rule = &matcher->address;

    if (!run(rule, line, 0, strnlen(line, 2 * REACH)))
        return false;
    const PCRE2_SIZE *spans = pcre2_get_ovector_pointer(rule->data);
    static const size_t ends[] = {4, 7, 10, 12};
    /* Each part's last digits over zeros: nvidia-smi pads the domain, and an Xid has no function.
     */
    memcpy(address, "0000:00:00.0", ADDRESS_SIZE);
    for (size_t part = 0; part < G_N_ELEMENTS(ends); part++) {
        const PCRE2_SIZE *span = spans + 2 * (part + 1);

        for (size_t i = 1; i <= MIN(span[1] - span[0], 4); i++)
            address[ends[part] - i] = g_ascii_tolower(line[span[1] - i]);
    }
    return true;
}
