#include "sides/turns.h"

#include <glib.h>

static GMutex lock;
static GCond freed;
static GList *busy;

static void *read_boot_id(void *unused)
{
    char *text = NULL;

    (void)unused;
    return g_file_get_contents("/proc/sys/kernel/random/boot_id", &text, NULL, NULL)
               ? g_strstrip(text)
               : "unknown";
}

const char *turn_here(void)
{
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, read_boot_id, NULL);
}

void turn_take(const char *machine)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);

    while (machine && g_list_find(busy, g_intern_string(machine)))
        g_cond_wait(&freed, &lock);
    busy = g_list_prepend(busy, (void *)g_intern_string(machine));
}

void turn_end(const char *machine)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);

    busy = g_list_remove(busy, g_intern_string(machine));
    g_cond_broadcast(&freed);
}
