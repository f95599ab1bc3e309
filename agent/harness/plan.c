#include "agent/harness/plan.h"

#include <signal.h>
#include <stdio.h>

#include "agent/harness/platform.h"
#include "agent/harness/worker.h"

/* Starting and stopping CUDA belongs to no probe, and has a CHECK line only when it goes wrong. */
static bool check_cuda(struct outcome result)
{
    if (result.verdict == VERDICT_PASS)
        return true;
    line_count(&result);
    line_check("cuda", &result);
    return false;
}

static struct outcome run_step(const struct step *step, int gpu, struct deadline run)
{
    if (!step->ruins_context)
        return worker_run(step->run, gpu, run);
    check_cuda(worker_retire(run));
    const struct outcome result = worker_run(step->run, gpu, run);
    const struct outcome retired = worker_retire(run);
    return result.verdict == VERDICT_PASS ? retired : result;
}

static struct outcome run_probe(const struct plan *plan, const struct probe *probe,
                                const struct card *card, struct deadline run)
{
    if (probe->without_cuda)
        return probe->without_cuda(card);

    struct outcome result =
        outcome(VERDICT_SKIP, "a deliberate fault: it runs at level full, or when named");

    for (size_t i = 0; i < PROBE_MAX_STEPS && probe->steps[i].run; i++) {
        if (probe->steps[i].deliberate_fault && !plan->deliberate_faults)
            continue;
        result = run_step(&probe->steps[i], card->gpu, run);
        if (result.verdict != VERDICT_PASS)
            break;
    }
    return result;
}

static bool applies(const struct probe *probe, const struct card *card)
{
    return probe && (probe->without_cuda || card->gpu != NOT_IN_CUDA);
}

static bool has_block(const struct plan *plan, const struct card *card)
{
    for (size_t id = 0; id < PROBE_COUNT; id++)
        if (applies(plan->probes[id], card))
            return true;
    return false;
}

/* With this line a reader can tell a probe or a GPU that was lost from one never asked for. */
static void announce(const struct plan *plan, const struct card *card, int blocks)
{
    char names[512];
    int length = 0;

    for (size_t id = 0; id < PROBE_COUNT; id++)
        if (applies(plan->probes[id], card))
            length += snprintf(names + length, sizeof names - (size_t)length, "%s%s",
                               length ? "," : "", probe_names[id]);
    line("PLAN probes=%.*s faults=%s gpus=%d", length, names,
         plan->deliberate_faults ? "yes" : "no", blocks);
    if (card->host_name)
        line("CARD host=%s", card->host_name);
}

static bool open_block(const struct plan *plan, const struct card *card, struct deadline run)
{
    if (card->gpu != NOT_IN_CUDA)
        return check_cuda(worker_describe(card->gpu, plan->brief, run));
    line("DEVICE %sPCI device cc=none sm=0 mem=0", platform_is_simulated ? "Simulated " : "");
    return true;
}

static void run_card(const struct plan *plan, const struct card *card, int blocks,
                     struct deadline run)
{
    if (!has_block(plan, card) || !open_block(plan, card, run))
        return;
    if (!plan->brief)
        announce(plan, card, blocks);
    for (size_t id = 0; id < PROBE_COUNT; id++) {
        if (!applies(plan->probes[id], card))
            continue;
        const struct outcome result = run_probe(plan, plan->probes[id], card, run);
        line_count(&result);
        if (!plan->brief || result.verdict != VERDICT_PASS)
            line_check(probe_names[id], &result);
    }
}

static bool uses_cuda(const struct plan *plan)
{
    for (size_t id = 0; id < PROBE_COUNT; id++)
        if (plan->probes[id] && !plan->probes[id]->without_cuda)
            return true;
    return false;
}

static void report_missing(const struct cards *cards)
{
    struct outcome result = PASSED;

    for (size_t i = 0; i < cards->count; i++) {
        const struct card *card = &cards->items[i];
        struct pci_facts facts;

        if (card->gpu != NOT_IN_CUDA)
            continue;
        const bool on_bus = platform_read_card(card->address, &facts);
        line("MISSING pci=%s driver=%s", on_bus ? card->address : "absent", facts.driver);
        result = outcome(VERDICT_FAIL, "a GPU is %s CUDA",
                         on_bus ? "on the PCI bus but missing from" : "neither on the bus nor in");
    }
    check_cuda(result);
}

int plan_run(const struct plan *plan)
{
    const struct deadline run = deadline_in(plan->timeout_ms, -1);
    struct cards cards = plan->cards;
    struct bus listed = {0};
    int blocks = 0;

    /* If this was inherited as ignored, a worker's exit status would be thrown away. */
    signal(SIGCHLD, SIG_DFL);
    const bool started = uses_cuda(plan) && check_cuda(worker_list_gpus(&listed, run));
    cards_complete(&cards, uses_cuda(plan) ? &listed : NULL);
    if (started)
        report_missing(&cards);
    if (cards.count == 0 && !uses_cuda(plan)) {
        const struct outcome none = outcome(VERDICT_FAIL, "there is no NVIDIA GPU on the PCI bus");

        line_count(&none);
        line_check(probe_names[PROBE_pci], &none);
    }
    for (size_t i = 0; i < cards.count; i++)
        blocks += has_block(plan, &cards.items[i]);
    for (size_t i = 0; i < cards.count; i++)
        run_card(plan, &cards.items[i], blocks, run);
    check_cuda(worker_retire(run));
    return line_status();
}
