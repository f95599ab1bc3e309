#include "agent/harness/plan.h"

#include <signal.h>
#include <stdio.h>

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

static struct outcome run_probe(const struct plan *plan, const struct probe *probe, int gpu,
                                struct deadline run)
{
    struct outcome result =
        outcome(VERDICT_SKIP, "a deliberate fault: it runs at level full, or when named");

    for (size_t i = 0; i < PROBE_MAX_STEPS && probe->steps[i].run; i++) {
        if (probe->steps[i].deliberate_fault && !plan->deliberate_faults)
            continue;
        result = run_step(&probe->steps[i], gpu, run);
        if (result.verdict != VERDICT_PASS)
            break;
    }
    return result;
}

/* With this line a reader can tell a probe or a GPU that was lost from one never asked for. */
static void announce(const struct plan *plan, int gpus)
{
    char names[512];
    int length = 0;

    for (size_t id = 0; id < PROBE_COUNT; id++)
        if (plan->probes[id])
            length += snprintf(names + length, sizeof names - (size_t)length, "%s%s",
                               length ? "," : "", probe_names[id]);
    line("PLAN probes=%.*s faults=%s gpus=%d", length, names,
         plan->deliberate_faults ? "yes" : "no", gpus);
}

static void run_gpu(const struct plan *plan, int gpu, int gpus, struct deadline run)
{
    if (!check_cuda(worker_describe(gpu, plan->brief, run)))
        return;
    if (!plan->brief)
        announce(plan, gpus);
    for (size_t id = 0; id < PROBE_COUNT; id++) {
        if (!plan->probes[id])
            continue;
        const struct outcome result = run_probe(plan, plan->probes[id], gpu, run);
        line_count(&result);
        if (!plan->brief || result.verdict != VERDICT_PASS)
            line_check(probe_names[id], &result);
    }
}

int plan_run(const struct plan *plan)
{
    const struct deadline run = deadline_in(plan->timeout_ms, -1);
    int gpus = 0;

    /* If this was inherited as ignored, a worker's exit status would be thrown away. */
    signal(SIGCHLD, SIG_DFL);
    check_cuda(worker_count_gpus(&gpus, run));
    for (int gpu = 0; gpu < gpus; gpu++)
        run_gpu(plan, gpu, gpus, run);
    check_cuda(worker_retire(run));
    return line_status();
}
