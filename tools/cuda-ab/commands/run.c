#include "base/lifetime.h"
#include "commands/commands.h"
#include "commands/run_options.h"
#include "compare/judge.h"
#include "report/print.h"
#include "report/report.h"
#include "sides/saved.h"
#include "store/store.h"

static bool prepare_side(struct side *side, bool last, GError **error)
{
    const char *name = side->result->name;

    if (side->kind)
        return side->kind->check(side, error);
    if (!g_str_equal(name, "-") && !g_file_test(name, G_FILE_TEST_EXISTS))
        return fail(error, EXIT_UNJUDGED,
                    "'%s' is no side: it is not local, vm, or a saved run or output that exists",
                    name);
    if (last && side->request->fault != FAULT_NONE)
        return fail(error, EXIT_UNJUDGED,
                    "a simulated fault breaks the last side, but %s has already run", name);
    return saved_load(side->result, error);
}

/* Everything that can be refused is refused here, before anything has run. */
static bool prepare(const RunOptions *options, Result *result, struct side sides[], GError **error)
{
    bool live = false;

    for (unsigned i = 0; options->sides[i]; i++) {
        sides[i] = (struct side){.kind = side_kind_find(options->sides[i]),
                                 .request = &options->request,
                                 .result = result_add_side(result, options->sides[i])};
        if (!prepare_side(&sides[i], !options->sides[i + 1], error))
            return false;
        live |= sides[i].kind != NULL;
    }
    result->simulated = live && options->request.simulate;
    g_autofree char *program = live ? probing_program(&options->request, error) : NULL;
    return (program || !live) && (!options->out || store_check(options->out, error));
}

static void save(Result *result, const char *folder)
{
    g_autoptr(GError) error = NULL;

    /* A verdict stands without the copy that nobody asked for. */
    if (!store_save(result, folder, &error))
        result_add(result, folder ? FINDING_ERROR : FINDING_NOTE, NO_SIDE, NO_GPU, "%s",
                   error->message);
}

int command_run(char **argv)
{
    g_auto(RunOptions) options = {0};
    g_autoptr(GError) error = NULL;
    struct side sides[MAX_SIDES] = {0};
    const int64_t start = now_ms();

    if (!run_options_parse(&options, argv, &error))
        return print_refusal(error);
    const struct report *report = report_find(options.format, &error);
    g_autoptr(Result) result = result_new(options.label);
    if (!report || !prepare(&options, result, sides, &error))
        return print_refusal(error);

    const struct deadline deadline = lifetime_deadline((int64_t)(options.request.timeout_s * 1000));
    for (unsigned i = 0; i < result->side_count; i++) {
        if (sides[i].kind) {
            probing_run(&sides[i], i + 1 == result->side_count, &report->observer, deadline);
            report->side_done(sides[i].result);
        } else {
            report_replay(report, sides[i].result);
        }
    }
    judge(result);
    result->seconds = (double)(now_ms() - start) / 1000;
    save(result, options.out);
    return report->finish(result);
}
