#include "doctor/exam.h"

#include <unistd.h>

#include "base/lifetime.h"
#include "base/paths.h"
#include "causes/conclude.h"
#include "host/devices.h"

#define LIMIT_MS 10000

char *exam_read(const char *format, ...)
{
    va_list arguments;
    char *text = NULL;

    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *path = g_strconcat(host_root(), name, NULL);
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

bool exam_can(const char *path, int mode)
{
    g_autofree char *whole = g_strconcat(host_root(), path, NULL);

    return access(whole, mode) == 0;
}

/* What is wrong with the host is said once, however many cards it stops. */
static bool is_named(const Result *result, const char *id, const char *device)
{
    for (unsigned i = 0; i < result->causes->len; i++) {
        const struct cause *cause = result->causes->pdata[i];

        if (g_strcmp0(cause->id, id) == 0 &&
            (!cause->device || g_strcmp0(cause->device, device) == 0))
            return true;
    }
    return false;
}

void exam_found(struct exam *exam, enum severity severity, const char *cause, const char *format,
                ...)
{
    const char *device = exam->card ? exam->card->name : NULL;
    const char *subject = device ? device : "host";
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *seen = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *fix = cause ? conclude_fix(cause, device, exam->facts) : NULL;
    if (severity == SEVERITY_UNKNOWN && geteuid() != 0)
        fix = g_strdup("Run `cuda-ab doctor` as root");
    result_add_check(exam->result, subject, exam->name, severity, seen, cause, fix);
    if (severity == SEVERITY_FAIL && !is_named(exam->result, cause, device))
        g_ptr_array_add(conclude_with(exam->result, cause, device, exam->facts)->evidence,
                        g_strdup_printf("%s %s: %s", subject, exam->name, seen));
}

static void make_checks(struct exam *exam, const struct check_kind *kinds, const Card *card)
{
    for (const struct check_kind *kind = kinds; kind->name; kind++) {
        g_autoptr(GHashTable) facts = facts_new();

        facts_add(facts, "user", geteuid() != 0 ? g_get_user_name() : NULL);
        exam->name = kind->name;
        exam->card = card;
        exam->facts = facts;
        kind->make(exam);
    }
    exam->facts = NULL;
}

static void add_cards(GPtrArray *cards, const GPtrArray *addresses, bool are_switches)
{
    for (unsigned i = 0; i < addresses->len; i++) {
        Card *card = card_new(addresses->pdata[i]);

        card->is_switch = are_switches;
        g_ptr_array_add(cards, card);
    }
}

static bool choose_cards(GPtrArray *cards, GStrv addresses, GError **error)
{
    const bool all = !addresses || g_strv_contains((const char *const *)addresses, "all");
    g_autoptr(GPtrArray) gpus = all ? host_gpus() : g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) switches = all ? host_switches() : g_ptr_array_new();

    for (GStrv text = addresses; !all && *text; text++) {
        g_autofree char *address = device_resolve(*text, error);

        if (!address)
            return false;
        if (!addresses_contain(gpus, address))
            g_ptr_array_add(gpus, g_steal_pointer(&address));
    }
    add_cards(cards, gpus, false);
    add_cards(cards, switches, true);
    return true;
}

static int by_stage(const void *a, const void *b)
{
    return (int)cause_kind_of((*(struct cause *const *)a)->id)->stage -
           (int)cause_kind_of((*(struct cause *const *)b)->id)->stage;
}

static void sum_up(const struct exam *exam)
{
    Result *result = exam->result;
    unsigned unknown = 0;

    for (unsigned i = 0; i < result->checks->len; i++)
        unknown += ((const struct check *)result->checks->pdata[i])->severity == SEVERITY_UNKNOWN;
    if (unknown > 0)
        result_add(result, FINDING_INCOMPLETE, NO_SIDE, NO_GPU,
                   "%u of the checks could not be made", unknown);
    if (exam->cards.items->len == 0)
        result_add(result, FINDING_ERROR, NO_SIDE, NO_GPU,
                   "this machine has no NVIDIA GPU on its PCI bus. --gpu names any other device");
    g_ptr_array_sort(result->causes, by_stage);
}

bool exam_run(Result *result, const char *uri, GStrv addresses, GError **error)
{
    g_autoptr(GPtrArray) cards = g_ptr_array_new_with_free_func((GDestroyNotify)card_free);

    if (!choose_cards(cards, addresses, error))
        return false;
    g_autoptr(Users) users = users_scan();
    struct exam exam = {.result = result,
                        .uri = uri,
                        .deadline = lifetime_deadline(LIMIT_MS),
                        .cards = {.items = cards},
                        .users = users};
    make_checks(&exam, host_checks, NULL);
    for (unsigned i = 0; i < cards->len; i++)
        make_checks(&exam, card_checks, cards->pdata[i]);
    sum_up(&exam);
    g_clear_pointer(&exam.in_domains, g_ptr_array_unref);
    return true;
}
