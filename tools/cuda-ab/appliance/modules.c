#include "appliance/modules.h"

#include <libkmod.h>
#include <unistd.h>

#include "appliance/contents.h"
#include "images/appliance.h"

typedef struct kmod_ctx Kmod;
typedef struct kmod_module Module;
typedef struct kmod_list ModuleList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kmod, kmod_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Module, kmod_module_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ModuleList, kmod_module_unref_list)

/* Debian renames the module (nvidia-current, nvidia-tesla-470), but it keeps this alias. */
#define NVIDIA_ALIAS "char-major-195-0"

struct gathering {
    GPtrArray *items;
    GString *order;
    const char *release;
    const char *root;
};

/* Without the host's modprobe.d, whose blacklists are there to keep the card from the host. */
static Kmod *open_index(const char *module_directory)
{
    return kmod_new(module_directory, (const char *const[]){NULL});
}

static Module *look_up(Kmod *index, const char *name)
{
    g_autoptr(ModuleList) found = NULL;

    if (!index || kmod_module_new_from_lookup(index, name, &found) < 0 || !found)
        return NULL;
    return kmod_module_get_module(found);
}

/* The kernel's own search order. Older drivers name firmware that they do not ship. */
static void add_firmware(const struct gathering *gathering, const char *name)
{
    const char *release = gathering->release;
    const char *const folders[][2] = {
        {"updates", release}, {"updates", ""}, {release, ""}, {"", ""}};
    static const char *const endings[] = {"", ".zst", ".xz"};
    g_autofree char *path = g_build_filename(APPLIANCE_LIBRARIES, "firmware", name, NULL);

    for (size_t ending = 0; ending < G_N_ELEMENTS(endings); ending++) {
        for (size_t folder = 0; folder < G_N_ELEMENTS(folders); folder++) {
            g_autofree char *source =
                g_strdup_printf("%s/lib/firmware/%s/%s/%s%s", gathering->root, folders[folder][0],
                                folders[folder][1], name, endings[ending]);

            if (access(source, F_OK) == 0) {
                items_add(gathering->items, ITEM_FILE, path, source);
                return;
            }
        }
    }
}

GStrv module_values(const char *path, const char *key)
{
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    g_autoptr(Kmod) index = open_index("/nonexistent");
    g_autoptr(Module) module = NULL;
    struct kmod_list *fields = NULL;
    struct kmod_list *field = NULL;

    if (kmod_module_new_from_path(index, path, &module) == 0)
        kmod_module_get_info(module, &fields);
    kmod_list_foreach(field, fields)
    {
        if (g_str_equal(kmod_module_info_get_key(field), key))
            g_strv_builder_add(values, kmod_module_info_get_value(field));
    }
    kmod_module_info_free_list(fields);
    return g_strv_builder_end(values);
}

static void add_module(const struct gathering *gathering, const Module *module);

static void add_each(const struct gathering *gathering, const ModuleList *modules)
{
    const ModuleList *entry = NULL;

    kmod_list_foreach(entry, modules)
    {
        g_autoptr(Module) module = kmod_module_get_module(entry);

        add_module(gathering, module);
    }
}

static void add_module(const struct gathering *gathering, const Module *module)
{
    const char *source = kmod_module_get_path(module); /* NULL when it is built in */
    g_autofree char *path = g_strdup_printf("/modules/%s.ko", kmod_module_get_name(module));
    g_autoptr(ModuleList) wanted_before = NULL;
    g_autoptr(ModuleList) wanted_after = NULL;

    if (!source || !items_add(gathering->items, ITEM_FILE, path, source))
        return;
    g_autoptr(ModuleList) needed = kmod_module_get_dependencies(module);
    kmod_module_get_softdeps(module, &wanted_before, &wanted_after);
    add_each(gathering, needed);
    add_each(gathering, wanted_before);
    g_string_append_printf(gathering->order, "%s\n", path);
}

bool modules_add_boot(GPtrArray *items, const char *module_directory, GError **error)
{
    static const char *const names[] = {APPLIANCE_BOOT_MODULE_NAMES};
    g_autoptr(Kmod) index = open_index(module_directory);
    g_autoptr(GString) order = g_string_new(NULL);
    const struct gathering gathering = {.items = items, .order = order};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(Module) module = look_up(index, names[i]);

        if (!module)
            return fail(error, EXIT_UNJUDGED,
                        "the guest needs the kernel module %s, which %s does not have", names[i],
                        module_directory);
        add_module(&gathering, module);
    }
    items_add(items, ITEM_TEXT, APPLIANCE_BOOT_MODULES, order->str);
    return true;
}

/* Adds the host's options to the module's line, the last. A guest has other addresses and UUIDs. */
static void add_options(const struct gathering *gathering, const char *plain_name,
                        const Module *module)
{
    g_auto(GStrv) folders = g_strsplit("/etc /run /usr/local/lib /usr/lib /lib", " ", -1);
    g_autoptr(GRegex) word = g_regex_new("(?:[^\\s\"]|\"[^\"]*\")+", G_REGEX_RAW, 0, NULL);
    const char *names[] = {plain_name, kmod_module_get_name(module)};

    for (GStrv folder = folders; *folder; folder++) {
        g_autofree char *parent = *folder;

        *folder = g_strconcat(gathering->root, parent, "/modprobe.d", NULL);
    }
    g_autoptr(Kmod) settings = kmod_new("/nonexistent", (const char *const *)folders);
    g_string_truncate(gathering->order, gathering->order->len - 1);
    for (size_t i = g_str_equal(names[0], names[1]); i < G_N_ELEMENTS(names); i++) {
        g_autoptr(Module) named = NULL;
        g_autoptr(GMatchInfo) match = NULL;
        const char *options = kmod_module_new_from_name(settings, names[i], &named) == 0
                                  ? kmod_module_get_options(named)
                                  : NULL;

        for (g_regex_match(word, options ? options : "", 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            g_autofree char *option = g_match_info_fetch(match, 0);

            if (!g_regex_match_simple("^[^=]*(PerDevice|ExcludedGpus|GpuBlacklist)", option,
                                      G_REGEX_RAW, 0))
                g_string_append_printf(gathering->order, " %s", option);
        }
    }
    g_string_append_c(gathering->order, '\n');
}

bool modules_add_nvidia(GPtrArray *items, const char *module_directory, const char *root)
{
    g_autoptr(Kmod) index = open_index(module_directory);
    g_autoptr(Module) driver = look_up(index, NVIDIA_ALIAS);

    if (!driver)
        return false;
    g_autofree char *uvm_name = g_strconcat(kmod_module_get_name(driver), "_uvm", NULL);
    g_autoptr(Module) uvm = look_up(index, uvm_name);
    if (!uvm)
        return false;

    g_autofree char *release = g_path_get_basename(module_directory);
    g_autoptr(GString) order = g_string_new(NULL);
    const struct gathering gathering = {
        .items = items, .order = order, .release = release, .root = root};
    add_module(&gathering, driver);
    add_options(&gathering, "nvidia", driver);
    add_module(&gathering, uvm);
    add_options(&gathering, "nvidia_uvm", uvm);
    g_auto(GStrv) firmware = module_values(kmod_module_get_path(driver), "firmware");
    for (GStrv name = firmware; *name; name++)
        add_firmware(&gathering, *name);
    items_add(items, ITEM_TEXT, APPLIANCE_NVIDIA_MODULES, order->str);
    return true;
}
