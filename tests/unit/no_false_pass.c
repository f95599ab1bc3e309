/* Every way to cut, thin out or alter a real card's passing output. */
#include "compare/judge.h"
#include "tests/unit/unit.h"

static char *good;

static int load_four_probes(void **state)
{
    return !g_file_get_contents("tests/fixtures/run-h100/a.txt", &good, NULL, NULL);
}

static int load_every_probe(void **state)
{
    g_free(good);
    return !g_file_get_contents("tests/fixtures/run-h100-full/a.txt", &good, NULL, NULL);
}

static bool passes(const char *a, const char *b)
{
    g_autoptr(Result) result = result_new("test");

    result_add_side(result, "a")->output = output_parse(a, strlen(a), NULL);
    result_add_side(result, "b")->output = output_parse(b, strlen(b), NULL);
    judge(result);
    return result_exit_code(result) == EXIT_PASSED;
}

static void it_agrees_with_itself(void **state)
{
    assert_true(passes(good, good));
}

static void no_cut_off_output_passes(void **state)
{
    for (size_t size = 0; size < strlen(good) - strlen("\n"); size++) {
        g_autofree char *start = g_strndup(good, size);

        assert_false(passes(start, start));
        assert_false(passes(good, start));
    }
}

static void no_output_that_lost_a_line_passes(void **state)
{
    for (const char *line = good; *line; line = strchr(line, '\n') + 1) {
        g_autoptr(GString) thinned = g_string_new(good);

        /* Blank rows carry nothing, and the GPU and PROGRESS lines only note. */
        if (line[strspn(line, " ")] == '\n' || g_str_has_prefix(line, "GPU ") ||
            g_str_has_prefix(line, "PROGRESS "))
            continue;
        g_string_erase(thinned, line - good, (gssize)strcspn(line, "\n") + 1);
        assert_false(passes(thinned->str, thinned->str));
        assert_false(passes(good, thinned->str));
    }
}

static void any_change_to_an_exact_field_fails(void **state)
{
    g_autoptr(Output) output = output_parse(good, strlen(good), NULL);
    const struct gpu *gpu = output->gpus->pdata[0];
    unsigned changed = 0;

    for (unsigned i = 0; i < gpu->lines->len; i++) {
        const struct line *line = gpu->lines->pdata[i];

        for (unsigned j = 0; j < line->fields->len; j++) {
            const struct field *field = &g_array_index(line->fields, struct field, j);
            g_autofree char *key = g_strdup_printf(" %s=", field->key);
            g_autoptr(GString) text = g_string_new(good);

            if (field_kind_find(line->kind, field->key)->rule != RULE_EXACT ||
                !strstr(line->text, key) || g_str_equal(field->value, VALUE_UNTESTED))
                continue;
            const char *at = strstr(strstr(good, line->text), key) + strlen(key);
            g_string_insert_c(text, at - good, '1');
            assert_false(passes(good, text->str));
            changed++;
        }
    }
    assert_true(changed >= 27);
}

static void any_changed_cell_fails(void **state)
{
    const size_t picture = (size_t)(strchr(strstr(good, "\nRESULT ") + 1, '\n') + 1 - good);

    for (size_t row = 0; row < PICTURE_ROWS; row++) {
        for (size_t column = 0; column < PICTURE_COLUMNS; column++) {
            g_autofree char *text = g_strdup(good);
            char *cell = text + picture + row * (PICTURE_COLUMNS + 1) + column;

            *cell = *cell == '#' ? ' ' : '#';
            assert_false(passes(text, text));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_itself),
        cmocka_unit_test(no_cut_off_output_passes),
        cmocka_unit_test(no_output_that_lost_a_line_passes),
        cmocka_unit_test(any_change_to_an_exact_field_fails),
        cmocka_unit_test(any_changed_cell_fails),
    };

    return cmocka_run_group_tests(tests, load_four_probes, NULL) +
           cmocka_run_group_tests(tests, load_every_probe, NULL);
}
