#include "base/paths.h"

#include <unistd.h>

char *program_path(const char *name, GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);

    if (!self)
        return NULL;
    g_autofree char *directory = g_path_get_dirname(self);
    g_autofree char *path = g_build_filename(directory, name, NULL);
    if (access(path, X_OK) != 0) {
        (void)fail_errno(error, "cannot run %s", path);
        return NULL;
    }
    return g_steal_pointer(&path);
}

/* Root keeps out of $HOME, which under sudo may be somebody else's. */
static const char *base_for(const char *variable, const char *roots, const char *users)
{
    const char *chosen = g_getenv(variable);

    return geteuid() == 0 && !(chosen && *chosen) ? roots : users;
}

char *cache_path(const char *name, GError **error)
{
    const char *base = base_for("XDG_CACHE_HOME", "/var/cache", g_get_user_cache_dir());
    g_autofree char *relative = g_build_filename(base, "cuda-ab", name, NULL);
    g_autofree char *path = g_canonicalize_filename(relative, NULL);

    if (g_mkdir_with_parents(path, 0755) < 0) {
        (void)fail_errno(error, "cannot make the cache folder %s (XDG_CACHE_HOME moves it)", path);
        return NULL;
    }
    return g_steal_pointer(&path);
}

char *runs_path(void)
{
    return g_build_filename(base_for("XDG_STATE_HOME", "/var/lib", g_get_user_state_dir()),
                            "cuda-ab", "runs", NULL);
}

const char *host_root(void)
{
    const char *root = g_getenv("CUDA_AB_SYSROOT");

    return root ? root : "";
}
