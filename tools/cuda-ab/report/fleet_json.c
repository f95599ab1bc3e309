#include <math.h>

#include "compare/metrics.h"
#include "report/formats.h"

#define REPORT_FORMAT 1

static void add_count(Json *object, const char *key, int64_t count)
{
    json_object_object_add(object, key, json_object_new_int64(count));
}

static void add_newest(Json *entry, const Night *night)
{
    g_autofree char *folder = night->path ? g_path_get_dirname(night->path) : NULL;

    json_add_text(entry, "run", folder);
    json_add_time(entry, "started", night->started);
    json_object_object_add(entry, "simulated", json_object_new_boolean(night->simulated));
    json_add_text(entry, "measured_on", night->place);

    Json *versions = json_add_object(entry, "versions");
    for (unsigned i = 0; i < VERSION_COUNT; i++)
        json_add_text(versions, version_names[i], night->versions[i]);
    Json *cards = json_add_array(entry, "cards");
    for (unsigned i = 0; i < night->card_count; i++) {
        const struct night_card *card = &night->cards[i];
        Json *object = json_append_object(cards);

        json_add_text(object, "id", card->id);
        json_add_text(object, "pci", card->pci);
        json_add_text(object, "name", card->name);

        Json *rates = json_add_object(object, "rates");
        /* A metric's name lives as long as the program, so the key is not copied. */
        for (unsigned metric = 0; metric < metric_count(); metric++)
            if (!isnan(card->rates[metric]))
                json_object_object_add_ex(rates, metric_at(metric)->name,
                                          json_new_number((double)card->rates[metric]),
                                          JSON_C_OBJECT_KEY_IS_CONSTANT);
    }
}

static void add_decline(Json *entry, const struct host *host)
{
    json_add_time(entry, "since", host->since);

    Json *changes = json_add_array(entry, "changes");
    for (unsigned i = 0; i < host->changes->len; i++) {
        const struct change *change = &g_array_index(host->changes, struct change, i);
        Json *object = json_append_object(changes);

        json_add_text(object, "what", change->what);
        json_add_text(object, "from", change->from);
        json_add_text(object, "to", change->to);
    }
    Json *slow = json_add_array(entry, "slow");
    for (unsigned i = 0; i < host->slow->len; i++) {
        const struct slowness *slowness = &g_array_index(host->slow, struct slowness, i);
        Json *object = json_append_object(slow);

        json_add_text(object, "card", slowness->card->id);
        json_add_text(object, "field", metric_at(slowness->metric)->name);
        json_object_object_add(object, "value",
                               json_new_number((double)slowness->card->rates[slowness->metric]));
        json_object_object_add(object, "median", json_new_number(slowness->usual));
        json_add_text(object, "against", slowness->since ? "history" : "model");
        add_count(object, "among", slowness->among);
    }
}

static void add_host(Json *hosts, const struct host *host)
{
    Json *entry = json_append_object(hosts);

    json_object_object_add(entry, "name", json_new_text(host->name));
    json_add_text(entry, "state", host_state_words[host->state]);
    json_add_text(entry, "cause", host->cause);
    json_add_text(entry, "reason", host->reason);
    json_add_text(entry, "fix", host->fix);
    add_decline(entry, host);
    if (host_newest(host))
        add_newest(entry, host_newest(host));
}

Json *fleet_document(const Fleet *fleet)
{
    Json *report = json_object_new_object();
    const enum exit_code code = fleet_exit_code(fleet);

    add_count(report, "format", REPORT_FORMAT);
    json_add_text(report, "version", CUDA_AB_VERSION);
    json_add_text(report, "command", fleet->command);
    json_add_time(report, "started", fleet->now);
    json_object_object_add(report, "simulated",
                           json_object_new_boolean(fleet_count_simulated(fleet) > 0));
    json_add_text(report, "verdict", verdict_words[code]);
    add_count(report, "exit_code", code);

    Json *counts = json_add_object(report, "counts");
    for (enum host_state state = 0; state < HOST_STATE_COUNT; state++)
        add_count(counts, host_state_words[state], fleet_count(fleet, state));
    Json *hosts = json_add_array(report, "hosts");
    for (unsigned i = 0; i < fleet->hosts->len; i++)
        add_host(hosts, fleet->hosts->pdata[i]);
    Json *damaged = json_add_array(report, "damaged");
    for (unsigned i = 0; i < fleet->damaged->len; i++) {
        const struct damage *damage = &g_array_index(fleet->damaged, struct damage, i);
        Json *object = json_append_object(damaged);

        json_add_text(object, "run", damage->path);
        json_add_text(object, "reason", damage->reason);
    }
    return report;
}

char *json_of_fleet(const Fleet *fleet)
{
    g_autoptr(Json) report = fleet_document(fleet);

    return json_pretty(report);
}
