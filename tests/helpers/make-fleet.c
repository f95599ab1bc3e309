/*
 * Usage: make-fleet DIR HOSTS NIGHTS PASSED FAILED BUSY
 *
 * Copies three run.json files into a fleet's worth of nights, with scatter in every rate and with
 * some hosts made bad. Prints each host with the state that it was given.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/words.h"
#include "compare/metrics.h"
#include "store/load.h"

enum {
    PASSED,
    FAILED,
    BUSY,
    MODEL_COUNT
};

struct model {
    Json *run, *sides;
    Json *cards;      /* with the rates as they were */
    char *sides_text; /* from the comma before the member to the end of the file */
};

static const struct fate {
    const char *state;
    int every, offset;
    int nights; /* for how many of its newest runs */
    int model;
    const char *slow_probe;
    const char *version, *changed_to;
} fates[] = {
    {"fail", 197, 13, 1, FAILED, NULL, "kernel", "6.1.0-31-amd64"},
    {"fail", 397, 40, 9, FAILED, NULL, "firmware", "2.9.1"},
    {"worse", 131, 29, 5, PASSED, "link", "qemu", "7.2.19"},
    {"slow", 251, 7, G_MAXINT, PASSED, "vram", NULL, NULL},
    {"stale", 311, 21, 3, PASSED, NULL, NULL, NULL},
    {"not-checked", 23, 4, 2, BUSY, NULL, NULL, NULL},
    {"pass", 1, 0, 0, PASSED, NULL, NULL, NULL},
};

static struct model load_model(const char *path)
{
    struct model model = {.run = store_load(path, NULL)};

    g_assert(model.run);
    g_autofree char *text = json_pretty(model.run);
    model.sides_text = g_strdup(strstr(text, ",\n  \"sides\""));
    model.sides = json_object_get(json_object_object_get(model.run, "sides"));
    json_object_deep_copy(json_object_object_get(model.run, "cards"), &model.cards, NULL);
    json_object_object_del(model.run, "sides");
    return model;
}

static void set_field(Json *sides, const Json *card, const struct metric *metric, double value)
{
    const size_t last = json_length(sides) - 1;
    const Json *gpus = json_object_object_get(json_object_array_get_idx(sides, last), "gpus");
    const int place = json_object_get_int(json_object_object_get(card, last ? "b" : "a"));
    const Json *lines = json_object_object_get(json_object_array_get_idx(gpus, place), "lines");
    g_autofree char *text = g_strdup_printf("%.5g", value);

    for (size_t i = 0; i < json_length(lines); i++) {
        const Json *line = json_object_array_get_idx(lines, i);

        if (g_str_equal(json_text(line, "tag"), metric->line->tag))
            json_add_text(json_object_object_get(line, "fields"), metric->field->key, text);
    }
}

static void scatter(struct model *model, const char *slow_probe, bool in_sides, GRand *random)
{
    for (size_t i = 0; i < json_length(model->cards); i++) {
        const Json *card = json_object_array_get_idx(model->cards, i);
        Json *copy = json_object_array_get_idx(json_object_object_get(model->run, "cards"), i);

        for (unsigned j = 0; j < metric_count(); j++) {
            const struct metric *metric = metric_at(j);
            const Json *usual =
                json_object_object_get(json_object_object_get(card, "rates"), metric->name);
            const bool slow = i == 0 && g_strcmp0(metric->line->probe, slow_probe) == 0;
            const double noise = g_rand_double(random) + g_rand_double(random) - 1;
            const double value =
                json_object_get_double(usual) * (1 + 0.025 * noise) * (slow ? 0.6 : 1);

            if (usual)
                json_object_object_add(json_object_object_get(copy, "rates"), metric->name,
                                       json_new_number(value));
            if (usual && in_sides)
                set_field(model->sides, card, metric, value);
        }
    }
}

static void set_versions(Json *run, const struct fate *fate)
{
    Json *versions = json_add_object(run, "versions");

    json_add_text(versions, "driver", "570.133.20");
    json_add_text(versions, "kernel", "6.1.0-28-amd64");
    json_add_text(versions, "qemu", "7.2.15");
    json_add_text(versions, "firmware", "2.7.4");
    json_add_text(versions, "microcode", "0xa101148");
    if (fate && fate->version)
        json_add_text(versions, fate->version, fate->changed_to);
}

/* Only a host's newest run has its scatter in the sides too, which keeps this quick. */
static void write_run(const char *folder, struct model *model, bool newest)
{
    g_autofree char *path = g_build_filename(folder, "run.json", NULL);

    if (newest)
        json_object_object_add(model->run, "sides", json_object_get(model->sides));
    g_autofree char *text = json_pretty(model->run);
    json_object_object_del(model->run, "sides");
    FILE *file = g_mkdir_with_parents(folder, 0777) == 0 ? fopen(path, "w") : NULL;
    g_assert(file);
    if (newest)
        fputs(text, file);
    else
        fprintf(file, "%.*s%s", (int)(strlen(text) - strlen("\n}\n")), text, model->sides_text);
    if (fclose(file) != 0)
        g_error("cannot write %s", path);
}

static void write_host(const char *top, int number, int nights, struct model models[],
                       GRand *random)
{
    const struct fate *fate = fates;
    const int64_t now = g_get_real_time() / G_USEC_PER_SEC;
    g_autofree char *name = g_strdup_printf("r%02d-gpu%02d", number / 40 + 1, number % 40 + 1);

    while (number % fate->every != fate->offset)
        fate++;
    printf("%s %s\n", name, fate->state);
    for (int age = 0; age < nights; age++) {
        const bool struck = age < fate->nights;
        struct model *model = &models[struck ? fate->model : PASSED];
        const int64_t started = now - age * 86400 - g_rand_int_range(random, 3600, 7200);
        g_autofree char *folder = g_build_filename(top, name, time_text(started).text, NULL);

        if (struck && g_str_equal(fate->state, "stale"))
            continue;
        json_add_text(model->run, "label", name);
        json_add_time(model->run, "started", started);
        set_versions(model->run, struck ? fate : NULL);
        scatter(model, struck ? fate->slow_probe : NULL, age == 0, random);
        write_run(folder, model, age == 0);
    }
}

int main(int argc, char **argv)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct model models[MODEL_COUNT];

    if (argc != 4 + MODEL_COUNT)
        return 2;
    for (int i = 0; i < MODEL_COUNT; i++)
        models[i] = load_model(argv[4 + i]);
    for (int number = 0; number < strtol(argv[2], NULL, 10); number++)
        write_host(argv[1], number, (int)strtol(argv[3], NULL, 10), models, random);
    return 0;
}
