#include "report/json.h"

#include <json-c/json.h>

#include "report/print.h"
#include "report/report.h"
#include "store/format.h"

static void add_text(json_object *object, const char *key, const char *text)
{
    if (!text || !*text)
        return;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_object_object_add(object, key, json_object_new_string(valid));
}

static void add_letter(json_object *object, char side)
{
    add_text(object, "side", (const char[]){side, '\0'});
}

static void add_seconds(json_object *object, double seconds)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    g_ascii_formatd(text, sizeof text, "%.3f", seconds);
    json_object_object_add(object, "seconds", json_object_new_double_s(seconds, text));
}

static json_object *add_array(json_object *object, const char *key)
{
    json_object *array = json_object_new_array();

    json_object_object_add(object, key, array);
    return array;
}

static json_object *of_line(const struct line *line)
{
    json_object *object = json_object_new_object();
    json_object *fields = json_object_new_object();

    add_text(object, "tag", line->kind->tag);
    for (unsigned i = 0; i < line->fields->len; i++) {
        const struct field *field = &g_array_index(line->fields, struct field, i);

        add_text(fields, field->key, field->value);
    }
    json_object_object_add(object, "fields", fields);
    return object;
}

static json_object *of_side(const struct side_result *side)
{
    json_object *object = json_object_new_object();

    add_letter(object, side->letter);
    add_text(object, "name", side->name);
    add_text(object, "description", side->description);
    add_seconds(object, side->seconds);

    json_object *gpus = add_array(object, "gpus");
    for (unsigned i = 0; side->output && i < side->output->gpus->len; i++) {
        const struct gpu *gpu = side->output->gpus->pdata[i];
        json_object *entry = json_object_new_object();
        json_object *lines = add_array(entry, "lines");

        for (unsigned j = 0; j < gpu->lines->len; j++)
            json_object_array_add(lines, of_line(gpu->lines->pdata[j]));
        json_object_array_add(gpus, entry);
    }
    return object;
}

static json_object *of_finding(const struct finding *finding)
{
    json_object *object = json_object_new_object();

    add_text(object, "kind", finding_words[finding->kind]);
    add_letter(object, finding->side);
    if (finding->gpu != NO_GPU)
        json_object_object_add(object, "gpu", json_object_new_int(finding->gpu));
    add_text(object, "card", finding->card);
    add_text(object, "field", finding->field);
    add_text(object, "a", finding->a);
    add_text(object, "b", finding->b);
    add_text(object, "rule", finding->field ? rule_names[finding->rule] : NULL);
    add_text(object, "text", finding->text);
    return object;
}

static json_object *of_cause(const struct cause *cause)
{
    json_object *object = json_object_new_object();

    add_text(object, "id", cause->id);
    add_text(object, "device", cause->device);
    add_text(object, "text", cause->text);
    add_text(object, "fix", cause->fix);

    json_object *evidence = add_array(object, "evidence");
    for (unsigned i = 0; i < cause->evidence->len; i++) {
        g_autofree char *valid = g_utf8_make_valid(cause->evidence->pdata[i], -1);

        json_object_array_add(evidence, json_object_new_string(valid));
    }
    return object;
}

static json_object *of_check(const struct check *check)
{
    json_object *object = json_object_new_object();

    add_text(object, "subject", check->subject);
    add_text(object, "name", check->name);
    add_text(object, "severity", severity_words[check->severity]);
    add_text(object, "seen", check->seen);
    add_text(object, "cause", check->cause);
    add_text(object, "fix", check->fix);
    return object;
}

static void add_diagnosis(json_object *run, const Result *result)
{
    json_object *causes = add_array(run, "causes");
    json_object *checks = result->checks->len > 0 ? add_array(run, "checks") : NULL;

    for (unsigned i = 0; i < result->causes->len; i++)
        json_object_array_add(causes, of_cause(result->causes->pdata[i]));
    for (unsigned i = 0; i < result->checks->len; i++)
        json_object_array_add(checks, of_check(result->checks->pdata[i]));
}

char *json_of_result(const Result *result)
{
    static const char *const verdicts[] = {"pass", "fail", "unjudged", "incomplete"};
    json_object *run = json_object_new_object();
    g_autofree char *started = g_date_time_format(result->started, "%FT%TZ");
    const enum exit_code code = result_exit_code(result);

    json_object_object_add(run, "format", json_object_new_int(RUN_FORMAT));
    add_text(run, "version", CUDA_AB_VERSION);
    add_text(run, "command", result->command);
    add_text(run, "label", result->label);
    add_text(run, "started", started);
    add_seconds(run, result->seconds);
    json_object_object_add(run, "simulated", json_object_new_boolean(result->simulated));
    add_text(run, "verdict", verdicts[code]);
    json_object_object_add(run, "exit_code", json_object_new_int((int)code));

    json_object *sides = add_array(run, "sides");
    for (unsigned i = 0; i < result->side_count; i++)
        json_object_array_add(sides, of_side(&result->sides[i]));
    json_object *findings = add_array(run, "findings");
    for (unsigned i = 0; i < result->findings->len; i++)
        json_object_array_add(findings, of_finding(result->findings->pdata[i]));
    add_diagnosis(run, result);

    GString *text = g_string_new(json_object_to_json_string_ext(
        run, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(run);
    /* The same string to a parser, and no verdict to grep. */
    g_string_replace(text, "STATUS", "STAT\\u0055S", 0);
    return g_string_free(g_string_append_c(text, '\n'), false);
}

static int finish(const Result *result)
{
    g_autofree char *text = json_of_result(result);

    print_document(text);
    return print_done(result_exit_code(result));
}

const struct report json_report = {
    .observer = {.stage = report_ignore_event, .line = report_ignore_event},
    .side_done = report_ignore_side,
    .finish = finish,
};
