#include "compare/rules.h"
#include "tests/unit/unit.h"

static bool holds(enum rule rule, double limit, const char *a, const char *b)
{
    return rule_holds(&(struct field_kind){.rule = rule, .limit = limit}, a, b);
}

static void exact_means_the_same_text(void **state)
{
    assert_true(holds(RULE_EXACT, 0, "9.0", "9.0"));
    assert_false(holds(RULE_EXACT, 0, "18446744073709551615", "18446744073709551614"));
}

static void near_holds_both_ways(void **state)
{
    assert_true(holds(RULE_NEAR, 0.02, "1000", "980"));
    assert_true(holds(RULE_NEAR, 0.02, "1000", "1020"));
    assert_false(holds(RULE_NEAR, 0.02, "1000", "979"));
    assert_false(holds(RULE_NEAR, 0.02, "1000", "1021"));
}

static void a_rate_may_be_better_but_not_much_worse(void **state)
{
    assert_true(holds(RULE_RATE, 0.9, "50.0", "45.1"));
    assert_true(holds(RULE_RATE, 0.9, "50.0", "500"));
    assert_false(holds(RULE_RATE, 0.9, "50.0", "44.9"));
}

static void a_latency_may_be_better_but_not_much_worse(void **state)
{
    assert_true(holds(RULE_LATENCY, 3, "8.0", "23.9"));
    assert_true(holds(RULE_LATENCY, 3, "8.0", "0.1"));
    assert_false(holds(RULE_LATENCY, 3, "8.0", "24.1"));
}

static void a_counter_must_not_grow_and_a_note_is_free(void **state)
{
    assert_string_equal(rule_answer(&(struct field_kind){.rule = RULE_COUNTER}), "0");
    assert_null(rule_answer(&(struct field_kind){.rule = RULE_NOTE}));
    assert_true(holds(RULE_NOTE, 0, "535.1", "580.2"));
}

static void what_is_no_number_never_holds(void **state)
{
    static const char *const values[] = {"", "nan", "inf", "1e999", "12x", "-5", "fast"};

    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        for (enum rule rule = RULE_NEAR; rule <= RULE_LATENCY; rule++) {
            assert_false(holds(rule, 1, "10", values[i]));
            assert_false(holds(rule, 1, values[i], "10"));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_means_the_same_text),
        cmocka_unit_test(near_holds_both_ways),
        cmocka_unit_test(a_rate_may_be_better_but_not_much_worse),
        cmocka_unit_test(a_latency_may_be_better_but_not_much_worse),
        cmocka_unit_test(a_counter_must_not_grow_and_a_note_is_free),
        cmocka_unit_test(what_is_no_number_never_holds),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
