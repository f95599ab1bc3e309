#include "causes/evidence.h"

#include "base/files.h"
#include "causes/reader.h"

/* Memory is bounded by these. Past the first, a sign is still seen, but not for each device. */
#define MAX_SIGHTINGS 4096
#define MAX_DEVICES 16384

#define QUOTE_WIDTH 240

struct evidence {
    Matcher *matcher;
    GPtrArray *sightings;
    GHashTable *known;      /* the same sightings, as a set */
    GHashTable *identities; /* by address */
    GHashTable *bar_sizes;  /* the largest of each address, in MiB */
    unsigned sources;
    uint64_t messages;

    bool has_text;
    bool knows_a_gpu;
};

struct source {
    Evidence *evidence;
    const struct origin *origin;
    unsigned index;
    struct reader reader;
    unsigned events;
    unsigned awaited; /* the events that would take a sighting back */
    uint64_t line;
    struct locator locator;
    const char *device;   /* of this message; NULL until it has been looked for */
    char repeatable[512]; /* the last message, if it was a kernel's and was evidence */
    bool focused;         /* on the GPUs that were known before it */
    bool started, binary;
};

static unsigned sighting_hash(const void *data)
{
    const struct sighting *sighting = data;

    return g_direct_hash(sighting->sign) ^ g_str_hash(sighting->device) ^
           ((unsigned)sighting->number * 31 + sighting->source);
}

static int sighting_equal(const void *first, const void *second)
{
    const struct sighting *a = first;
    const struct sighting *b = second;

    return a->sign == b->sign && a->source == b->source && a->number == b->number &&
           a->role == b->role && g_str_equal(a->device, b->device);
}

static void sighting_free(void *data)
{
    struct sighting *sighting = data;

    g_free(sighting->quote);
    g_hash_table_unref(sighting->facts);
    g_free(sighting);
}

Evidence *evidence_new(void)
{
    Evidence *evidence = g_new(Evidence, 1);

    *evidence = (Evidence){
        .matcher = matcher_new(),
        .sightings = g_ptr_array_new_with_free_func(sighting_free),
        .known = g_hash_table_new(sighting_hash, sighting_equal),
        .identities = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .bar_sizes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return evidence;
}

void evidence_free(Evidence *evidence)
{
    matcher_free(evidence->matcher);
    g_hash_table_unref(evidence->known);
    g_ptr_array_unref(evidence->sightings);
    g_hash_table_unref(evidence->identities);
    g_hash_table_unref(evidence->bar_sizes);
    g_free(evidence);
}

GPtrArray *evidence_sightings(const Evidence *evidence)
{
    return evidence->sightings;
}

static enum identity identity_of(const Evidence *evidence, const char *device)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(evidence->identities, device));
}

enum identity evidence_identity(const Evidence *evidence, const char *device)
{
    const enum identity own = identity_of(evidence, device);
    char card[ADDRESS_SIZE];

    if (!*device || own != IDENTITY_UNKNOWN)
        return own;
    card[g_strlcpy(card, device, sizeof card) - 1] = '0';
    return identity_of(evidence, card);
}

bool evidence_knows_a_gpu(const Evidence *evidence)
{
    return evidence->knows_a_gpu;
}

const char *evidence_only_gpu(const Evidence *evidence)
{
    const char *found = NULL;
    GHashTableIter devices;
    void *device = NULL;

    g_hash_table_iter_init(&devices, evidence->identities);
    while (g_hash_table_iter_next(&devices, &device, NULL)) {
        if (evidence_identity(evidence, device) != IDENTITY_GPU)
            continue;
        if (found && !devices_agree(found, device))
            return NULL;
        if (!found || strcmp(device, found) < 0)
            found = device;
    }
    return found;
}

static const char *device_of(struct source *source, const struct match *match)
{
    if (!source->device)
        source->device = locator_find(&source->locator, match, source->line);
    return source->device;
}

static bool is_out_of_focus(const Evidence *evidence, const char *device)
{
    return *device && evidence_identity(evidence, device) != IDENTITY_GPU;
}

static void identify(Evidence *evidence, const char *device, enum identity identity)
{
    evidence->knows_a_gpu |= *device && identity == IDENTITY_GPU;
    if (*device && identity > identity_of(evidence, device) &&
        g_hash_table_size(evidence->identities) < MAX_DEVICES)
        g_hash_table_insert(evidence->identities, g_strdup(device), GUINT_TO_POINTER(identity));
}

static uint64_t number_in(GHashTable *facts, const char *name)
{
    const char *text = g_hash_table_lookup(facts, name);

    return text ? g_ascii_strtoull(text, NULL, 16) : 0;
}

static void take_bar(Evidence *evidence, const char *device, const struct match *match)
{
    g_autoptr(GHashTable) facts = facts_new();

    match_add_facts(match, facts);
    const uint64_t bytes =
        number_in(facts, "size") + number_in(facts, "end") - number_in(facts, "start");
    const unsigned mib = (unsigned)MIN((bytes + 1) >> 20, G_MAXINT);
    if (*device && mib > GPOINTER_TO_UINT(g_hash_table_lookup(evidence->bar_sizes, device)) &&
        g_hash_table_size(evidence->bar_sizes) < MAX_DEVICES)
        g_hash_table_insert(evidence->bar_sizes, g_strdup(device), GUINT_TO_POINTER(mib));
}

static void add_size(void *device, void *mib, void *sum)
{
    (void)device;
    *(uint64_t *)sum += GPOINTER_TO_UINT(mib);
}

uint64_t evidence_bar_mib(const Evidence *evidence)
{
    uint64_t sum = 0;

    g_hash_table_foreach(evidence->bar_sizes, add_size, &sum);
    return sum;
}

static void take_event(struct source *source, const struct match *match)
{
    GPtrArray *sightings = source->evidence->sightings;
    const unsigned events = match->sign->sets;

    source->events = (source->events | events) & ~match->sign->clears;
    if (!(source->awaited & events))
        return;
    const char *device = device_of(source, match);
    const long number = match_number(match);
    source->awaited = 0;
    for (unsigned i = sightings->len; i-- > 0;) {
        struct sighting *sighting = sightings->pdata[i];

        if (sighting->source != source->index)
            break;
        const bool same_device =
            !*device || !*sighting->device || g_str_equal(device, sighting->device);
        if ((sighting->sign->until & events) && same_device &&
            (number < 0 || sighting->number < 0 || number == sighting->number)) {
            g_hash_table_remove(source->evidence->known, sighting);
            g_ptr_array_remove_index(sightings, i);
        } else {
            source->awaited |= sighting->sign->until;
        }
    }
}

/* A long line is a record with the message somewhere inside, most often in double quotes. */
static char *quote(const struct source *source, const struct match *match)
{
    const char *line = match->line + strspn(match->line, " ");
    const char *literal = match->line + match->start;
    const char *start = line;

    if (strnlen(line, QUOTE_WIDTH + 1) > QUOTE_WIDTH && literal - line > QUOTE_WIDTH / 2) {
        start = literal - QUOTE_WIDTH / 2;
        for (const char *c = start; c < literal; c++)
            if (*c == '"' && (c[-1] == ':' || c[-1] == '='))
                start = c + 1;
    }
    return g_strdup_printf("%s:%" G_GUINT64_FORMAT ": %s%.*s%s", source->origin->name, source->line,
                           start > line ? "..." : "", QUOTE_WIDTH, start,
                           strnlen(start, QUOTE_WIDTH + 1) > QUOTE_WIDTH ? "..." : "");
}

static void classify_xid(struct sighting *sighting, const char *line)
{
    sighting->xid = xid_find((unsigned long)sighting->number);
    if (!sighting->xid)
        sighting->role = ROLE_SYMPTOM;
    /* From Blackwell on, NVLink reports what it corrected under the same numbers. */
    else if (sighting->xid->cause && !strstr(line, " Nonfatal "))
        sighting->role = ROLE_PROOF;
}

static void take_sighting(struct source *source, const struct match *match)
{
    Evidence *evidence = source->evidence;
    const struct sign *sign = match->sign;
    struct sighting seen = {.sign = sign,
                            .kind = match->kind,
                            .role = sign->role,
                            .source = source->index,
                            .message = evidence->messages,
                            .number = match_number(match)};

    if (sign->role == ROLE_XID)
        classify_xid(&seen, match->line);
    if (seen.role == ROLE_SYMPTOM)
        seen.number = -1;
    if (evidence->sightings->len < MAX_SIGHTINGS)
        g_strlcpy(seen.device, device_of(source, match), sizeof seen.device);
    if (g_hash_table_contains(evidence->known, &seen))
        return;
    seen.quote = quote(source, match);
    seen.facts = facts_new();
    match_add_facts(match, seen.facts);
    if (seen.xid && seen.role == ROLE_PROOF) {
        seen.kind = cause_kind_of(seen.xid->cause);
        g_hash_table_insert(seen.facts, g_strdup("xid"),
                            g_strdup_printf("%s (Xid %ld)", seen.xid->meaning, seen.number));
    }
    struct sighting *kept = g_memdup2(&seen, sizeof seen);
    g_ptr_array_add(evidence->sightings, kept);
    g_hash_table_add(evidence->known, kept);
    source->awaited |= sign->until;
}

/* A pasted session has the commands too. A record may have a command, and then its output. */
static bool is_searched_for(const struct match *match)
{
    const size_t back = MIN(match->start, QUOTE_WIDTH);
    const char *end = match->line + match->start;
    const char *grep = memmem(end - back, back, "grep ", strlen("grep "));

    return grep && !memchr(grep, ',', (size_t)(end - grep)) &&
           !memchr(grep, '=', (size_t)(end - grep));
}

static void take_match(const struct match *match, void *context)
{
    struct source *source = context;
    const enum role role = match->sign->role;

    if ((match->sign->after && !(match->sign->after & source->events)) || is_searched_for(match))
        return;
    if (source->focused && is_out_of_focus(source->evidence, device_of(source, match)))
        return;
    if (role == ROLE_EVENT)
        take_event(source, match);
    else if (role == ROLE_GPU || role == ROLE_FOREIGN)
        identify(source->evidence, device_of(source, match),
                 role == ROLE_GPU ? IDENTITY_GPU : IDENTITY_FOREIGN);
    else if (role == ROLE_BAR)
        take_bar(source->evidence, device_of(source, match), match);
    else
        take_sighting(source, match);
}

/* A kernel's message, without what the journal and dmesg put before it. */
static const char *body_of(const char *text)
{
    const char *tag = strstr(text, " kernel: ");
    const char *body = tag ? tag + strlen(" kernel: ") : text;

    return body + strspn(body, "[ 0123456789.]");
}

static void take_message(const char *text, size_t length, uint64_t number, void *context)
{
    struct source *source = context;

    /* Our own remedies quote the very messages that they cure. */
    if (g_str_has_prefix(text, "FIX ") || g_str_has_prefix(text, "HINT "))
        return;
    source->line = number;
    source->evidence->messages++;
    source->device = NULL;
    /* The largest logs are one message, over and over, and a repeat adds nothing. */
    if (*source->repeatable && g_str_equal(body_of(text), source->repeatable))
        return;
    *source->repeatable = '\0';
    matcher_scan(source->evidence->matcher, text, length, take_match, source);
    if (source->device && (strstr(text, " kernel: ") || *text == '[') &&
        length < sizeof source->repeatable)
        g_strlcpy(source->repeatable, body_of(text), sizeof source->repeatable);
}

static void source_start(struct source *source, Evidence *evidence, const struct origin *origin)
{
    *source = (struct source){.evidence = evidence, .origin = origin, .index = evidence->sources++};
    source->locator = (struct locator){.matcher = evidence->matcher, .origin = origin};
    source->focused = origin->shared && evidence->knows_a_gpu;
    reader_start(&source->reader, take_message, source);
}

static void source_finish(struct source *source)
{
    const GPtrArray *sightings = source->evidence->sightings;

    reader_finish(&source->reader);
    for (unsigned i = 0; i < sightings->len; i++) {
        struct sighting *sighting = sightings->pdata[i];

        if (sighting->source == source->index)
            sighting->excused = sighting->sign->unless & source->events;
    }
}

void evidence_read_text(Evidence *evidence, const struct origin *origin, const char *data,
                        size_t size)
{
    struct source source;

    source_start(&source, evidence, origin);
    reader_feed(&source.reader, data, size);
    source_finish(&source);
}

/* A serial console has some noise, and UTF-16 has NULs, but neither has many of these. */
static bool is_binary(const char *data, size_t size)
{
    static const char journal_magic[] = "LPKSHHRH";
    size_t controls = 0;

    for (size_t i = 0; i < size; i++)
        controls += data[i] > 0 && data[i] < ' ' && !strchr("\a\b\t\n\f\r\033", data[i]);
    return controls > 8 + size / 32 || (size >= strlen(journal_magic) &&
                                        memcmp(data, journal_magic, strlen(journal_magic)) == 0);
}

static bool take_block(const char *data, size_t size, void *context)
{
    struct source *source = context;

    source->binary = !source->started && is_binary(data, MIN(size, 65536));
    source->started = true;
    if (!source->binary)
        reader_feed(&source->reader, data, size);
    return !source->binary;
}

bool evidence_read_file(Evidence *evidence, const char *name, const char *path, GError **error)
{
    const struct origin origin = {.name = name};
    struct source source;

    source_start(&source, evidence, &origin);
    const bool whole = unpack(path, 0, TO_THE_END, take_block, &source, error);
    source_finish(&source);
    evidence->has_text |= source.reader.has_text;
    if (!source.binary)
        return whole;
    g_clear_error(error);
    return fail(
        error, EXIT_UNJUDGED,
        "%s is not text. For a journal's own file: journalctl --file FILE | cuda-ab explain", name);
}

bool evidence_is_empty(const Evidence *evidence)
{
    return !evidence->has_text;
}
