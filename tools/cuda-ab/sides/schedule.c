#include "sides/schedule.h"

#include "guest/hypervisor.h"
#include "passthrough/handover.h"
#include "sides/goals.h"
#include "sides/turns.h"

struct job {
    struct side *side;
    Result *result;
    const struct observer *observer;
    struct deadline deadline;
};

/* Holds B's events back while A has the floor. An observer has no context, so there is one. */
static struct {
    GMutex lock;
    const struct observer *listener; /* NULL until A is done */
    GPtrArray *lines;
    char *stage;
} relay;

static void relay_stage(const struct side_result *side, const char *doing)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&relay.lock);

    g_free(relay.stage);
    relay.stage = g_strdup(doing);
    if (relay.listener)
        relay.listener->stage(side, doing);
}

static void relay_line(const struct side_result *side, const char *text)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&relay.lock);

    if (relay.listener)
        relay.listener->line(side, text);
    else
        g_ptr_array_add(relay.lines, g_strdup(text));
}

static void relay_release(const struct side_result *side, const struct observer *listener)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&relay.lock);

    if (relay.stage)
        listener->stage(side, relay.stage);
    for (unsigned i = 0; i < relay.lines->len; i++)
        listener->line(side, relay.lines->pdata[i]);
    g_clear_pointer(&relay.lines, g_ptr_array_unref);
    relay.listener = listener;
}

static bool is_handed_cards(const struct side *side)
{
    return side->cards && side->kind->takes_cards;
}

static void *run_job(void *data)
{
    const struct job *job = data;
    struct side *side = job->side;
    const bool last = side->result == &job->result->sides[job->result->side_count - 1];

    if (is_handed_cards(side)) {
        goals_await(side);
        turn_take(turn_here());
        handover_run(side, job->result, job->observer, job->deadline);
        turn_end(turn_here());
    } else {
        side->takes_turns = true;
        probing_run(side, last, job->observer, job->deadline);
    }
    return NULL;
}

static bool is_to_run(const struct side *side)
{
    return side->kind && !side->result->trouble;
}

/* A guest's lines are known only once those of all the cards' guests are merged. */
static void tell_done(const struct side *side, const struct report *report)
{
    if (is_handed_cards(side))
        report_replay(report, side->result);
    else
        report->side_done(side->result);
}

static bool uses_our_cards(const struct side *side)
{
    return side->kind == &local_side || is_handed_cards(side);
}

/* A domain that is started takes its cards from wherever they are. */
static bool may_start(const struct side *side)
{
    return side->kind == &domain_side && side->request->start;
}

static bool can_overlap(const struct side *a, const struct side *b)
{
    return is_to_run(a) && is_to_run(b) && !(uses_our_cards(a) && uses_our_cards(b)) &&
           !may_start(a) && !may_start(b);
}

static bool is_embedded(const struct side *side)
{
    return side->kind->takes_cards && !request_uri(side->request, side->cards);
}

static void run_together(struct job a, struct job b, const struct report *report)
{
    static const struct observer held = {.stage = relay_stage, .line = relay_line};

    relay.listener = NULL;
    relay.lines = g_ptr_array_new_with_free_func(g_free);
    b.observer = &held;
    goals_withhold();
    GThread *second = g_thread_new("side", run_job, &b);
    run_job(&a);
    goals_release();
    tell_done(a.side, report);
    relay_release(b.side->result, &report->observer);
    g_thread_join(second);
    tell_done(b.side, report);
}

void schedule_run(struct side sides[], Result *result, const struct report *report,
                  struct deadline deadline)
{
    struct job jobs[MAX_SIDES];

    for (unsigned i = 0; i < MAX_SIDES; i++)
        jobs[i] = (struct job){&sides[i], result, &report->observer, deadline};
    sides[1].baseline = sides[0].result;
    /* If the driver cannot be opened, each side finds that out for itself, and says so. */
    if (result->side_count == MAX_SIDES && can_overlap(&sides[0], &sides[1]) &&
        (!is_embedded(&sides[0]) || !is_embedded(&sides[1]) || hypervisor_share(deadline))) {
        run_together(jobs[0], jobs[1], report);
        hypervisor_unshare();
        return;
    }
    for (unsigned i = 0; i < result->side_count; i++) {
        if (is_to_run(&sides[i])) {
            run_job(&jobs[i]);
            tell_done(&sides[i], report);
        } else {
            report_replay(report, sides[i].result);
        }
    }
}
