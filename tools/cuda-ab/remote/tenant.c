#include "remote/tenant.h"

#include <libvirt/virterror.h>

#include "remote/caller.h"

#define KEEPALIVE_INTERVAL_S 5
#define KEEPALIVE_MISSES 4
#define CONSOLE_KEPT_BYTES ((size_t)1 << 20)
#define SHUTDOWN_LIMIT_MS 120000
#define SHUTDOWN_ASK_EVERY_MS 5000
#define SHUTDOWN_POLL_MS 100
#define HANG_UP_LIMIT_MS 3000

struct tenant {
    struct caller caller;
    char *uri;
    char *name;
    virConnectPtr connection;
    virDomainPtr domain;
    int state;
    bool has_saved_state;
    bool started;
    virStreamPtr stream;
    GMutex lock; /* of the console, which libvirt's event thread fills */
    GString *console;
};

Tenant *tenant_new(const char *uri, const char *name)
{
    Tenant *tenant = g_new0(Tenant, 1);

    caller_init(&tenant->caller, tenant, NULL);
    tenant->uri = g_strdup(uri);
    tenant->name = g_strdup(name);
    return tenant;
}

static bool call_connect(void *owner)
{
    Tenant *tenant = owner;

    tenant->connection = virConnectOpen(tenant->uri);
    if (tenant->connection)
        virConnectSetKeepAlive(tenant->connection, KEEPALIVE_INTERVAL_S, KEEPALIVE_MISSES);
    return tenant->connection != NULL;
}

static bool call_state(void *owner)
{
    Tenant *tenant = owner;

    return virDomainGetState(tenant->domain, &tenant->state, NULL, 0) == 0;
}

static bool call_find(void *owner)
{
    Tenant *tenant = owner;

    tenant->domain = g_uuid_string_is_valid(tenant->name)
                         ? virDomainLookupByUUIDString(tenant->connection, tenant->name)
                         : NULL;
    if (!tenant->domain)
        tenant->domain = virDomainLookupByName(tenant->connection, tenant->name);
    if (!tenant->domain || !call_state(tenant))
        return false;
    tenant->has_saved_state =
        tenant->state == VIR_DOMAIN_SHUTOFF && virDomainHasManagedSaveImage(tenant->domain, 0) > 0;
    return true;
}

static bool call_start(void *owner)
{
    Tenant *tenant = owner;

    tenant->started = virDomainCreate(tenant->domain) == 0;
    return tenant->started;
}

static void hear_console(virStreamPtr stream, int events, void *owner)
{
    Tenant *tenant = owner;
    char block[4096];
    int got = 0;

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&tenant->lock);
    while ((got = virStreamRecv(stream, block, sizeof block)) > 0) {
        g_string_append_len(tenant->console, block, got);
        if (tenant->console->len > 2 * CONSOLE_KEPT_BYTES)
            g_string_erase(tenant->console, 0, CONSOLE_KEPT_BYTES);
    }
    if (got != -2 || (events & (VIR_STREAM_EVENT_ERROR | VIR_STREAM_EVENT_HANGUP)))
        virStreamEventRemoveCallback(stream);
}

/* Never by force: whoever is on the console keeps it. Nothing is typed. */
static bool call_listen(void *owner)
{
    Tenant *tenant = owner;

    tenant->stream = virStreamNew(tenant->connection, VIR_STREAM_NONBLOCK);
    if (virDomainOpenConsole(tenant->domain, NULL, tenant->stream, VIR_DOMAIN_CONSOLE_SAFE) == 0) {
        tenant->console = g_string_new(NULL);
        virStreamEventAddCallback(tenant->stream, VIR_STREAM_EVENT_READABLE, hear_console, tenant,
                                  NULL);
    }
    return true;
}

static bool may_be_used(const Tenant *tenant, bool may_start, GError **error)
{
    if (tenant->state == VIR_DOMAIN_RUNNING)
        return true;
    if (tenant->state != VIR_DOMAIN_SHUTOFF)
        return fail(error, EXIT_INCOMPLETE, "the domain %s is %s, and is left so", tenant->name,
                    tenant->state == VIR_DOMAIN_CRASHED    ? "crashed"
                    : tenant->state == VIR_DOMAIN_SHUTDOWN ? "shutting down"
                                                           : "paused");
    if (tenant->has_saved_state)
        return fail(error, EXIT_INCOMPLETE,
                    "the domain %s is suspended to disk, and starting it would use that state up",
                    tenant->name);
    return may_start ||
           fail(error, EXIT_INCOMPLETE,
                "the domain %s is shut off. --start starts it, and shuts it down again",
                tenant->name);
}

bool tenant_reach(Tenant *tenant, bool may_start, struct deadline deadline, GError **error)
{
    g_autofree char *what =
        g_strconcat("open ", tenant->uri ? tenant->uri : "its default URI", NULL);
    struct caller *caller = &tenant->caller;

    return caller_run(caller, call_connect, what, deadline, error) &&
           caller_run(caller, call_find, "find the domain", deadline, error) &&
           may_be_used(tenant, may_start, error) &&
           (tenant->state == VIR_DOMAIN_RUNNING ||
            caller_run(caller, call_start, "start the domain", deadline, error)) &&
           caller_run(caller, call_listen, "open the console", deadline, error);
}

virDomainPtr tenant_domain(const Tenant *tenant)
{
    return tenant->domain;
}

bool tenant_was_started(const Tenant *tenant)
{
    return tenant->started;
}

GBytes *tenant_console(Tenant *tenant)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&tenant->lock);

    return tenant->console ? g_bytes_new(tenant->console->str, tenant->console->len) : NULL;
}

static bool call_ask_to_stop(void *owner)
{
    const Tenant *tenant = owner;

    virDomainShutdown(tenant->domain);
    return true;
}

/* It is asked again and again, since a guest that is still booting does not hear. */
static bool shut_down(Tenant *tenant, GError **error)
{
    const struct deadline deadline = deadline_in(SHUTDOWN_LIMIT_MS, -1);
    int64_t next_ask = 0;

    /* A start that was interrupted may still be under way. This call waits for it. */
    while (caller_run(&tenant->caller, call_state, "read its state", deadline, NULL)) {
        if (!tenant->started || tenant->state == VIR_DOMAIN_SHUTOFF)
            return true;
        if (now_ms() >= next_ask) {
            caller_run(&tenant->caller, call_ask_to_stop, "shut it down", deadline, NULL);
            next_ask = now_ms() + SHUTDOWN_ASK_EVERY_MS;
        }
        wait_for(-1, 0, deadline_at_most(deadline, SHUTDOWN_POLL_MS));
    }
    /* Its disks are not ours to risk. */
    return fail(error, EXIT_FAILED,
                "the domain %s was started for this run, and has not shut down again. Its power is "
                "not pulled: `virsh destroy` does that",
                tenant->name);
}

static bool call_hang_up(void *owner)
{
    Tenant *tenant = owner;

    if (tenant->console) {
        virStreamEventRemoveCallback(tenant->stream);
        virStreamAbort(tenant->stream);
    }
    if (tenant->stream)
        virStreamFree(tenant->stream);
    if (tenant->domain)
        virDomainFree(tenant->domain);
    if (tenant->connection)
        virConnectClose(tenant->connection);
    return true;
}

/* The struct stays, since the console's callback may be running in the event thread. */
bool tenant_release(Tenant *tenant, GError **error)
{
    const bool was_to_start = tenant->caller.call == call_start && tenant->caller.stuck;
    const bool as_found = (!was_to_start && !tenant->started) || shut_down(tenant, error);

    if (!tenant->caller.stuck)
        caller_run(&tenant->caller, call_hang_up, "hang up", deadline_in(HANG_UP_LIMIT_MS, -1),
                   NULL);
    caller_finish(&tenant->caller);
    return as_found;
}
