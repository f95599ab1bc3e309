/*
 * In falling order of trust, and only the first that gives anything:
 *  1. every cause that has a proof;
 *  2. the earliest cause that is likely, or is the only one of a symptom's to have a hint;
 *  3. the causes that a symptom fits, as "ambiguous", or "unknown" if there are none.
 * So a consequence is never named beside its root, and nothing is named on a hint alone.
 */
#include "causes/conclude.h"

#define MAX_CAUSES 32
#define MAX_QUOTES 4
#define MAX_NOTES 8
#define LIKEWISE ". The same goes for "
#define OVMF_WINDOW_MIB 32768 /* its default */
#define AFTERMATH_MESSAGES 1000

struct suspect {
    const struct cause_kind *kind;
    const struct sighting *lead;    /* the line that names it */
    const struct sighting *symptom; /* NULL unless the lead is a mere hint */
};

static bool in_scope(const Evidence *evidence, const struct sighting *sighting)
{
    const enum identity identity = evidence_identity(evidence, sighting->device);
    const bool elsewhere = *sighting->device && (device_is_on_chipset(sighting->device) ||
                                                 evidence_knows_a_gpu(evidence));

    return sighting->sign->scope == SCOPE_ANY || identity == IDENTITY_GPU ||
           (sighting->sign->scope == SCOPE_MAYBE_GPU && identity == IDENTITY_UNKNOWN && !elsewhere);
}

static bool counts_as(const Evidence *evidence, const struct sighting *sighting, enum role role)
{
    return sighting->role == role && !sighting->excused && in_scope(evidence, sighting);
}

static bool supports(const Evidence *evidence, const struct sighting *sighting,
                     const struct cause_kind *kind, const char *device)
{
    const bool foreign = sighting->sign->scope != SCOPE_ANY &&
                         evidence_identity(evidence, sighting->device) == IDENTITY_FOREIGN;

    return sighting->kind == kind && !foreign && !sighting->excused &&
           devices_agree(sighting->device, device);
}

static void add_suspect(GArray *suspects, struct suspect suspect)
{
    unsigned place = 0;

    for (unsigned i = 0; i < suspects->len; i++) {
        struct suspect *other = &g_array_index(suspects, struct suspect, i);

        if (other->kind == suspect.kind &&
            devices_agree(other->lead->device, suspect.lead->device)) {
            if (!*other->lead->device && *suspect.lead->device)
                *other = suspect;
            return;
        }
        place += other->kind->stage <= suspect.kind->stage;
    }
    g_array_insert_val(suspects, place, suspect);
}

/* A hint outweighs an excuse: nouveau on a card is no less wrong for vfio-pci having another. */
static void add_hinted(const Evidence *evidence, const struct sighting *symptom, GArray *suspects)
{
    const GPtrArray *sightings = evidence_sightings(evidence);
    struct suspect found = {0};

    for (unsigned i = 0; i < sightings->len; i++) {
        const struct sighting *hint = sightings->pdata[i];

        if (!hint->kind || !supports(evidence, hint, hint->kind, symptom->device) ||
            !sign_fits(symptom->sign, hint->kind) || (symptom->excused && hint->role != ROLE_HINT))
            continue;
        if (found.kind && found.kind != hint->kind)
            return;
        if (!found.kind)
            found = (struct suspect){hint->kind, hint, symptom};
    }
    if (found.kind)
        add_suspect(suspects, found);
}

static bool is_explained(const Result *result, const char *device, unsigned flags)
{
    for (unsigned i = 0; i < result->causes->len; i++) {
        const char *named = ((const struct cause *)result->causes->pdata[i])->device;

        if (!(flags & CONCLUDE_BY_CARD) || !named || devices_agree(named, device))
            return true;
    }
    return false;
}

static GArray *find_suspects(const Evidence *evidence, enum role role)
{
    const GPtrArray *sightings = evidence_sightings(evidence);
    GArray *suspects = g_array_new(false, false, sizeof(struct suspect));

    for (unsigned i = 0; i < sightings->len; i++) {
        const struct sighting *sighting = sightings->pdata[i];

        if (counts_as(evidence, sighting, role))
            add_suspect(suspects, (struct suspect){sighting->kind, sighting, NULL});
        else if (role == ROLE_LIKELY && sighting->role == ROLE_SYMPTOM &&
                 in_scope(evidence, sighting))
            add_hinted(evidence, sighting, suspects);
    }
    return g_array_set_size(suspects, MIN(suspects->len, MAX_CAUSES));
}

static void derive_facts(GHashTable *facts, const char *device)
{
    g_autofree char *name = g_strdelimit(g_strconcat("pci_", device, NULL), ":.", '_');

    facts_add(facts, "gpu", device);
    facts_add(facts, "nodedev", device ? name : NULL);
}

char *conclude_fix(const char *id, const char *device, GHashTable *facts)
{
    derive_facts(facts, device);
    return facts_fill(facts, cause_kind_of(id)->fix);
}

struct cause *conclude_with(Result *result, const char *id, const char *device, GHashTable *facts)
{
    g_autofree char *fix = conclude_fix(id, device, facts);
    g_autofree char *text = facts_fill(facts, cause_kind_of(id)->text);

    return result_add_cause(result, id, device, text, fix);
}

static void copy_fact(void *name, void *value, void *facts)
{
    facts_add(facts, name, value);
}

static const char *device_of(const Evidence *evidence, const GPtrArray *lines)
{
    for (unsigned i = 0; i < lines->len; i++) {
        const struct sighting *line = lines->pdata[i];

        if (*line->device)
            return line->device;
    }
    return evidence_only_gpu(evidence);
}

static int by_message(const void *a, const void *b, void *unused)
{
    (void)unused;
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static int add_quote(void *message, void *quote, void *quotes)
{
    (void)message;
    g_ptr_array_add(quotes, g_strdup(quote));
    return false;
}

/* The first few, each once, in the order of the logs. */
static void add_quotes(struct cause *cause, const GPtrArray *lines)
{
    g_autoptr(GTree) quotes = g_tree_new_with_data(by_message, NULL);

    for (unsigned i = 0; i < lines->len && g_tree_nnodes(quotes) < MAX_QUOTES; i++) {
        struct sighting *line = lines->pdata[i];

        g_tree_insert(quotes, &line->message, line->quote);
    }
    g_tree_foreach(quotes, add_quote, cause->evidence);
}

/* The first of the lines is the one that names the cause. */
static void report(const Evidence *evidence, Result *result, const char *id, const GPtrArray *lines,
                   GHashTable *facts)
{
    const struct sighting *lead = lines->pdata[0];

    for (unsigned i = 0; i < lines->len; i++)
        g_hash_table_foreach(((const struct sighting *)lines->pdata[i])->facts, copy_fact, facts);
    struct cause *cause = conclude_with(result, id, device_of(evidence, lines), facts);
    if (lead->sign->text) {
        g_free(cause->text);
        cause->text = facts_fill(facts, lead->sign->text);
    }
    add_quotes(cause, lines);
}

/* A root port's window is aligned to its largest BAR, so the card's smaller ones double it. */
static void add_window(const Evidence *evidence, GHashTable *facts)
{
    const uint64_t bars = evidence_bar_mib(evidence);
    const uint64_t mib = MAX((uint64_t)1 << g_bit_storage(2 * bars), 2 * OVMF_WINDOW_MIB);
    g_autofree char *window = g_strdup_printf("%" G_GUINT64_FORMAT, mib);

    facts_add(facts, "window", bars >= 1024 ? window : NULL);
}

static void report_suspect(const Evidence *evidence, Result *result, const struct suspect *suspect)
{
    const GPtrArray *sightings = evidence_sightings(evidence);
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    g_autoptr(GHashTable) facts = facts_new();

    add_window(evidence, facts);
    g_ptr_array_add(lines, (void *)suspect->lead);
    if (suspect->symptom)
        g_ptr_array_add(lines, (void *)suspect->symptom);
    for (unsigned i = 0; i < sightings->len; i++)
        if (supports(evidence, sightings->pdata[i], suspect->kind, suspect->lead->device))
            g_ptr_array_add(lines, sightings->pdata[i]);
    for (unsigned i = 0; i < sightings->len; i++) {
        struct sighting *symptom = sightings->pdata[i];

        if (sign_fits(symptom->sign, suspect->kind) &&
            devices_agree(symptom->device, suspect->lead->device))
            g_ptr_array_add(lines, symptom);
    }
    report(evidence, result, suspect->kind->id, lines, facts);
}

static void report_symptom(const Evidence *evidence, Result *result, const struct sighting *symptom)
{
    g_auto(GStrv) ids = g_strsplit(symptom->sign->fits ? symptom->sign->fits : "", " ", -1);
    g_autofree char *names = g_strjoinv(", ", ids);
    g_autoptr(GString) tests = g_string_new(NULL);
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    g_autoptr(GHashTable) facts = facts_new();

    g_ptr_array_add(lines, (void *)symptom);
    derive_facts(facts, device_of(evidence, lines));
    for (GStrv id = ids; *id; id++) {
        g_autofree char *test = facts_fill(facts, cause_kind_of(*id)->test);

        g_string_append_printf(tests, "%sFor %s: %s", id == ids ? "" : ". ", *id, test);
    }
    facts_add(facts, "causes", names);
    facts_add(facts, "tests", tests->str);
    report(evidence, result, *ids ? "ambiguous" : "unknown", lines, facts);
}

static void report_symptoms(const Evidence *evidence, Result *result, unsigned flags)
{
    const GPtrArray *sightings = evidence_sightings(evidence);

    for (const struct sign *sign = context_signs; sign->pattern; sign++) {
        const bool known = sign->fits && *sign->fits;

        /* One card's fault makes lines differ on its peers too, which is no mystery of theirs. */
        if (!known && ((flags & CONCLUDE_ONLY_KNOWN) || result->causes->len > 0))
            continue;
        for (unsigned i = 0; i < sightings->len; i++) {
            const struct sighting *sighting = sightings->pdata[i];

            if (sighting->sign == sign && counts_as(evidence, sighting, ROLE_SYMPTOM) &&
                !is_explained(result, sighting->device, flags))
                report_symptom(evidence, result, sighting);
        }
    }
}

/* A card that has just broken goes on to fail in every other way. */
static bool follows(const struct suspect *later, const struct suspect *root)
{
    return root->kind->stage >= STAGE_CARD && later->kind->stage <= STAGE_FAULT &&
           devices_agree(root->lead->device, later->lead->device) &&
           MAX(root->lead->message, later->lead->message) -
                   MIN(root->lead->message, later->lead->message) <
               AFTERMATH_MESSAGES;
}

/* One remedy is enough to read, where eight cards have one fault. */
static bool joins_its_like(Result *result, const struct suspect *suspect)
{
    for (unsigned i = 0; i < result->causes->len; i++) {
        struct cause *cause = result->causes->pdata[i];
        const char *joint = strstr(cause->text, LIKEWISE) ? ", " : LIKEWISE;

        if (!g_str_equal(cause->id, suspect->kind->id))
            continue;
        g_autofree char *text = cause->text;
        cause->text = g_strconcat(text, joint, suspect->lead->device, NULL);
        g_ptr_array_add(cause->evidence, g_strdup(suspect->lead->quote));
        return true;
    }
    return false;
}

void conclude(const Evidence *evidence, Result *result, unsigned flags)
{
    g_autoptr(GArray) proved = find_suspects(evidence, ROLE_PROOF);
    g_autoptr(GArray) likely = find_suspects(evidence, ROLE_LIKELY);

    for (unsigned i = 0; i < proved->len; i++) {
        const struct suspect *all = &g_array_index(proved, struct suspect, 0);
        unsigned root = 0;

        while (root < i && !follows(&all[i], &all[root]))
            root++;
        if (root == i && ((flags & CONCLUDE_BY_CARD) || !joins_its_like(result, &all[i])))
            report_suspect(evidence, result, &all[i]);
    }
    for (unsigned i = 0; i < likely->len; i++) {
        const struct suspect *suspect = &g_array_index(likely, struct suspect, i);

        if (!is_explained(result, suspect->lead->device, flags))
            report_suspect(evidence, result, suspect);
    }
    report_symptoms(evidence, result, flags);
}

void conclude_harmless(const Evidence *evidence, Result *result)
{
    const GPtrArray *sightings = evidence_sightings(evidence);
    bool excused = false;

    for (unsigned i = 0; i < sightings->len && result->findings->len < MAX_NOTES; i++) {
        const struct sighting *sighting = sightings->pdata[i];

        if (sighting->role == ROLE_XID) {
            result_add(result, FINDING_NOTE, NO_SIDE, NO_GPU, "Xid %ld is %s: %s", sighting->number,
                       sighting->xid->cause ? "not fatal here" : sighting->xid->meaning,
                       sighting->quote);
        } else if (sighting->role == ROLE_SYMPTOM && sighting->excused && !excused &&
                   result->causes->len == 0) {
            result_add(result, FINDING_NOTE, NO_SIDE, NO_GPU,
                       "this is as it should be on a host that keeps its cards on vfio-pci: %s",
                       sighting->quote);
            excused = true;
        }
    }
}
