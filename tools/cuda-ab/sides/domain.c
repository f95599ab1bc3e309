/*
 * A libvirt domain of the user's, through qemu-guest-agent.
 *
 * The agent's exec cannot stream, kill or time out. So a command writes to a file, which is read as
 * it grows, and notes its process group for the clean-up to kill. A sleeping janitor does that
 * clean-up if this program never gets to.
 */
#include "base/files.h"
#include "base/lifetime.h"
#include "remote/qga.h"
#include "remote/scratch.h"
#include "remote/settle.h"
#include "remote/tenant.h"
#include "sides/probing.h"

#define REACH_LIMIT_MS 120000
#define BOOT_LIMIT_MS 300000
#define FIRM_LIMIT_MS 40000
#define JANITOR_GRACE_S 30
#define READ_EVERY_MS 250
#define SIGNALLED 128 /* sh adds the signal's number to this */

/* Twice what a side may print. The limit keeps endless output from filling the tenant's disk. */
#define OUTPUT_BYTES ((size_t)8 << 20)
#define OUTPUT_BLOCKS "16384"

/* The agent takes a few MiB a second, so files travel compressed. Their checksum comes with that.
 */
#define PACKED ".cuda-ab-gz"

#define SWEEP                                                                                      \
    "read -r group <\"$dir/.group\" && kill -s KILL -- \"-$group\" 2>/dev/null; exec rm -rf "      \
    "\"$dir\""

/* The janitor stands down only when move_out kills its sleep, which sh reports as 137. */
static const char move_in[] =
    "first=$3; " SCRATCH_SCRIPT "true >\"$dir/.output\"; true >\"$dir/.group\"; "
    "(sleep \"$2\" & echo $! >\"$dir/.sleeper\"; wait $!; [ $? = 137 ] || { " SWEEP "; }) "
    "</dev/null >/dev/null 2>&1 &";

static const char move_out[] =
    "dir=$1; read -r sleeper <\"$dir/.sleeper\" && kill -s KILL \"$sleeper\"; " SWEEP;

static const char supervise[] =
    "dir=$1; shift; cd \"$dir\" || exit; "
    "for f in ./*" PACKED " ./.*" PACKED "; do [ -s \"$f\" ] || continue; "
    "gzip -dc <\"$f\" >\"${f%" PACKED "}\" && true >\"$f\" || exit; done; "
    "[ -x \"$1\" ] || chmod 700 ./*; exec 3>&1; "
    "{ setsid \"$@\" 2>&1 3>&- & group=$!; echo $group >\"$dir/.group\"; wait $group; echo $? >&3; "
    "kill -s KILL -- -$group; true >\"$dir/.group\"; } 2>/dev/null | "
    "{ ulimit -c 0; ulimit -f " OUTPUT_BLOCKS "; exec cat >>\"$dir/.output\"; }";

struct domain {
    Tenant *tenant;
    Qga *qga;
    char *directory;
    int64_t output;
};

static bool check(const struct side *side, GError **error)
{
    return *side_argument(side) || fail(error, EXIT_UNJUDGED, "domain: takes a domain's name");
}

static bool await_agent(Qga *qga, struct deadline deadline, GError **error)
{
    const int64_t started = now_ms();

    for (;;) {
        g_autoptr(GError) problem = NULL;

        if (qga_ping(qga, deadline, &problem))
            return true;
        if (error_exit_code(problem) != EXIT_INCOMPLETE || !qga_is_silent(qga)) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return false;
        }
        if (!qga_pause(started, "a qemu-guest-agent answered in the guest", deadline, error))
            return false;
    }
}

static bool open_side(struct side *side, struct deadline deadline, GError **error)
{
    struct domain *domain = side->state = g_new0(struct domain, 1);

    domain->output = QGA_NO_FILE;
    domain->tenant = tenant_new(side->request->uri, side_argument(side));
    if (!tenant_reach(domain->tenant, side->request->start,
                      deadline_at_most(deadline, REACH_LIMIT_MS), error))
        return false;
    const bool started = tenant_was_started(domain->tenant);
    side->result->description =
        g_strdup(started ? "libvirt domain, started for this run" : "running libvirt domain");
    domain->qga = qga_new(tenant_domain(domain->tenant));
    if (started && !await_agent(domain->qga, deadline_at_most(deadline, BOOT_LIMIT_MS), error))
        return false;

    g_autofree char *probes = probing_program(side->request, error);
    if (!probes)
        return false;
    g_autofree char *room = scratch_needed_kib(side->request, OUTPUT_BYTES);
    g_autofree char *patience =
        g_strdup_printf("%" G_GINT64_FORMAT, deadline_left_ms(deadline) / 1000 + JANITOR_GRACE_S);
    g_auto(Script) script = {.text = move_in,
                             .arguments = (const char *[]){room, patience, basename(probes), NULL}};
    /* Not to be cut short, or the folder would be there and its name unknown. */
    const struct deadline firm = deadline_in(FIRM_LIMIT_MS, -1);
    if (!qga_run(domain->qga, &script, "take the probes", firm, error))
        return false;
    if (!scratch_parse(script.output, &side->machine, &domain->directory))
        return fail(error, EXIT_INCOMPLETE, "the guest's sh did not name a folder for the probes");
    g_autofree char *output = g_build_filename(domain->directory, ".output", NULL);
    return qga_open(domain->qga, output, "r", &domain->output, firm, error) &&
           (!started || settle(side, deadline, error));
}

static char *put(struct side *side, const char *path, struct deadline deadline, GError **error)
{
    const struct domain *domain = side->state;
    g_autoptr(GBytes) content = gzip_file(path, error);
    g_autofree char *there = g_build_filename(domain->directory, basename(path), NULL);
    g_autofree char *packed = g_strconcat(there, PACKED, NULL);

    if (content && qga_write(domain->qga, packed, content, deadline, error))
        return g_steal_pointer(&there);
    g_prefix_error(error, "cannot copy %s in: ", basename(path));
    return NULL;
}

static bool take_ending(const Script *script, struct ending *ending, GError **error)
{
    char *end = NULL;
    const int code = (int)g_ascii_strtoll(script->output, &end, 10);

    if (script->exit_code != 0 || end == script->output)
        return fail(error, EXIT_INCOMPLETE,
                    "the guest cannot unpack the probes or keep their output: %s",
                    script->complaint);
    *ending = code > SIGNALLED ? (struct ending){ENDED_SIGNAL, code - SIGNALLED}
                               : (struct ending){ENDED_EXIT, code};
    return true;
}

static bool run(struct side *side, char *const argv[], struct deadline deadline, output_fn receive,
                void *context, struct ending *ending, GError **error)
{
    const struct domain *domain = side->state;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    const int64_t started = now_ms();

    g_strv_builder_add(builder, domain->directory);
    g_strv_builder_addv(builder, (const char **)argv);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    g_auto(Script) script = {.text = supervise, .arguments = (const char *const *)arguments};
    if (!qga_start(domain->qga, &script, deadline, error))
        return false;
    for (int64_t read_at = started + READ_EVERY_MS;;) {
        g_autoptr(GString) news = g_string_new(NULL);

        /* In this order, so that the last read comes after the last write. */
        if (!script.ended && !qga_look_at(domain->qga, &script, deadline, error))
            return false;
        const bool due = script.ended || now_ms() >= read_at;
        if (due && !qga_read(domain->qga, domain->output, news, deadline, error))
            return false;
        if (news->len > 0 && !receive(news->str, news->len, context)) {
            *ending = (struct ending){.kind = ENDED_CANCELLED};
            return true;
        }
        if (news->len == QGA_READ_BYTES)
            continue;
        if (due)
            read_at = now_ms() + READ_EVERY_MS;
        if (script.ended)
            return take_ending(&script, ending, error);
        if (!qga_pause(started, "the probes finished", deadline, error))
            return false;
    }
}

static bool leave(const struct domain *domain, GError **error)
{
    const struct deadline deadline = deadline_in(FIRM_LIMIT_MS, -1);
    g_auto(Script)
        script = {.text = move_out, .arguments = (const char *[]){domain->directory, NULL}};

    return qga_close(domain->qga, domain->output, error) &&
           qga_run(domain->qga, &script, "remove the probes", deadline, error);
}

static bool close_side(struct side *side, GError **error)
{
    g_autofree struct domain *domain = g_steal_pointer(&side->state);
    g_autofree char *directory = domain->directory;
    g_autoptr(GError) lingering = NULL;
    const bool left = !directory || qga_is_silent(domain->qga) || leave(domain, error);
    GBytes *console = tenant_console(domain->tenant);

    if (console)
        side_result_attach(side->result, "console.log", console);
    g_clear_pointer(&domain->qga, qga_free);
    if (tenant_release(domain->tenant, &lingering))
        return left;
    /* That it is still running must be said, whatever else went wrong. */
    if (side->result->trouble)
        g_prefix_error(&side->result->trouble, "%s. Before that, ", lingering->message);
    else
        g_propagate_error(error, g_steal_pointer(&lingering));
    return false;
}

const struct side_kind domain_side = {
    .name = "domain:",
    .has_shell = true,
    .check = check,
    .open = open_side,
    .put = put,
    .run = run,
    .close = close_side,
};
