#include "lines/output.h"

#include "lines/extract.h"

static void field_clear(void *data)
{
    struct field *field = data;

    g_free(field->key);
    g_free(field->value);
}

static void line_free(void *data)
{
    struct line *line = data;

    g_array_unref(line->fields);
    g_free(line);
}

static void gpu_free(void *data)
{
    struct gpu *gpu = data;

    g_ptr_array_unref(gpu->lines);
    g_ptr_array_unref(gpu->picture);
    g_free(gpu);
}

static void add_field(struct line *line, const char *key, const char *value)
{
    const struct field field = {g_strdup(key), g_strdup(value)};

    g_array_append_val(line->fields, field);
}

static struct line *parse_line(const struct line_kind *kind, const char *text)
{
    struct line *line = g_new(struct line, 1);
    const char *rest = text + strlen(kind->tag);

    *line = (struct line){kind, text, g_array_new(false, false, sizeof(struct field))};
    g_array_set_clear_func(line->fields, field_clear);
    if (line_is(line, "DEVICE")) {
        const char *end = g_strrstr(rest, " cc=");
        g_autofree char *name = g_strndup(rest, (size_t)(end - rest));

        add_field(line, "name", g_strstrip(name));
        rest = end;
    }

    g_auto(GStrv) words = g_strsplit(rest, " ", -1);
    if (line_is(line, "CHECK"))
        add_field(line, words[1], words[2]);
    for (GStrv word = words; *word && !(kind->traits & LINE_PROSE); word++) {
        char *equals = strchr(*word, '=');

        if (equals) {
            *equals = '\0';
            add_field(line, *word, equals + 1);
        }
    }
    if (line->fields->len > 0)
        line->kind = line_kind_narrow(kind, g_array_index(line->fields, struct field, 0).value);
    return line;
}

static struct gpu *add_gpu(Output *output)
{
    struct gpu *gpu = g_new(struct gpu, 1);

    *gpu = (struct gpu){g_ptr_array_new_with_free_func(line_free), g_ptr_array_new()};
    g_ptr_array_add(output->gpus, gpu);
    return gpu;
}

Output *output_parse(const char *data, size_t size, GError **error)
{
    GPtrArray *text = extract_lines(data, size, error);
    struct gpu *gpu = NULL;

    if (!text)
        return NULL;
    Output *output = g_new(Output, 1);
    *output = (Output){.text = text,
                       .preamble = g_ptr_array_new_with_free_func(line_free),
                       .gpus = g_ptr_array_new_with_free_func(gpu_free)};
    for (unsigned i = 0; i < text->len; i++) {
        char *line = text->pdata[i];
        const struct line_kind *kind = line_kind_find(line, strcspn(line, " "));

        if (!kind) {
            if (gpu)
                g_ptr_array_add(gpu->picture, line);
        } else if (g_str_equal(kind->tag, "STATUS")) {
            output->claim = g_str_equal(line, "STATUS OK") ? CLAIM_OK : CLAIM_FAIL;
        } else {
            if (g_str_equal(kind->tag, "DEVICE"))
                gpu = add_gpu(output);
            g_ptr_array_add(gpu ? gpu->lines : output->preamble, parse_line(kind, line));
        }
    }
    return output;
}

void output_free(Output *output)
{
    g_ptr_array_unref(output->gpus);
    g_ptr_array_unref(output->preamble);
    g_ptr_array_unref(output->text);
    g_free(output);
}

bool output_is_simulated(const Output *output)
{
    for (unsigned i = 0; i < output->gpus->len; i++)
        if (g_str_has_prefix(gpu_value(output->gpus->pdata[i], "DEVICE", "name"), "Simulated"))
            return true;
    return false;
}

bool line_is(const struct line *line, const char *tag)
{
    return g_str_equal(line->kind->tag, tag);
}

const char *line_value(const struct line *line, const char *key)
{
    for (unsigned i = 0; i < line->fields->len; i++) {
        const struct field *field = &g_array_index(line->fields, struct field, i);

        if (g_str_equal(field->key, key))
            return field->value;
    }
    return NULL;
}

const struct line *gpu_line(const struct gpu *gpu, const char *tag)
{
    for (unsigned i = 0; i < gpu->lines->len; i++)
        if (line_is(gpu->lines->pdata[i], tag))
            return gpu->lines->pdata[i];
    return NULL;
}

const struct line *gpu_line_of_kind(const struct gpu *gpu, const struct line_kind *kind)
{
    for (unsigned i = 0; i < gpu->lines->len; i++)
        if (((const struct line *)gpu->lines->pdata[i])->kind == kind)
            return gpu->lines->pdata[i];
    return NULL;
}

const char *gpu_value(const struct gpu *gpu, const char *tag, const char *key)
{
    for (unsigned i = 0; i < gpu->lines->len; i++) {
        const struct line *line = gpu->lines->pdata[i];
        const char *value = line_is(line, tag) ? line_value(line, key) : NULL;

        if (value)
            return value;
    }
    return NULL;
}

const char *line_probe(const struct line *line)
{
    return line_is(line, "CHECK") ? g_array_index(line->fields, struct field, 0).key
                                  : line->kind->probe;
}

bool gpu_was_asked(const struct gpu *gpu, const char *probe)
{
    const char *plan = gpu_value(gpu, "PLAN", "probes");

    /* Its guest never got as far as probing, and has a finding for that. */
    if (!plan && gpu_value(gpu, "CHECK", "guest"))
        return false;
    if (!plan)
        return gpu_line(gpu, "CHECK") || g_str_equal(probe, "smiley");
    g_auto(GStrv) probes = g_strsplit(plan, ",", -1);
    return g_strv_contains((const char *const *)probes, probe);
}

bool gpu_has_verdict(const struct gpu *gpu, const char *verdict)
{
    for (unsigned i = 0; i < gpu->lines->len; i++) {
        const struct line *line = gpu->lines->pdata[i];

        if (line_is(line, "CHECK") && g_str_equal(line_value(line, line_probe(line)), verdict))
            return true;
    }
    return false;
}

bool gpu_ran_faults(const struct gpu *gpu)
{
    return g_strcmp0(gpu_value(gpu, "PLAN", "faults"), "no") != 0;
}

bool picture_inked(const GPtrArray *picture, unsigned row, unsigned column)
{
    const char *cells = row < picture->len ? picture->pdata[row] : "";

    return column < strlen(cells) && cells[column] == '#';
}
