#include "disk/copy.h"

#include "appliance/pack.h"
#include "base/files.h"
#include "disk/overlay.h"
#include "guest/hostdevs.h"
#include "guest/memory.h"

#define MAX_XML_BYTES ((size_t)4 << 20)
#define WRITABLE_DISKS "devices/disk[not(readonly or @device='cdrom')][source/@*]"
#define QEMU_ARGUMENTS "*[local-name()='commandline']/*[local-name()='arg']"

/* Of devices there is a list of what stays, so that a kind that libvirt gains later goes. */
static const char *const dropped[] = {
    "name | uuid | genid | metadata | resource | on_poweroff | on_reboot | on_crash | .//seclabel",
    "sysinfo/system/entry[@name='uuid'] | os/bios | os/nvram/*",
    "devices/*[not(self::emulator or self::disk or self::controller or self::hostdev or self::iommu"
    " or self::video or self::memballoon or self::panic or self::hub or "
    "self::rng[backend/@model!='egd']"
    " or self::input[@type!='passthrough' and @type!='evdev'] or "
    "self::tpm[backend/@type='emulator']"
    " or self::memory[@model='dimm' or @model='virtio-mem'])]",
    "devices/tpm/backend/* | devices/video/model/acceleration | devices/video/driver",
    "devices/disk/*[self::backingStore or self::mirror or self::shareable or self::transient]",
    "*[local-name()='commandline']/*[local-name()='env']",
};

static void drop(xmlNode *domain, const char *path)
{
    g_autoptr(GPtrArray) nodes = xml_select(domain, path);

    /* Backwards, so that a node goes before any that holds it. */
    for (unsigned i = nodes->len; i-- > 0;) {
        xmlUnlinkNode(nodes->pdata[i]);
        xmlFreeNode(nodes->pdata[i]);
    }
}

/* The text of the first node that the path selects, or NULL. */
static char *value_of(xmlNode *from, const char *path)
{
    g_autoptr(GPtrArray) nodes = xml_select(from, path);
    xmlChar *content = nodes->len > 0 ? xmlNodeGetContent(nodes->pdata[0]) : NULL;
    char *text = content ? g_strstrip(g_strdup((const char *)content)) : NULL;

    xmlFree(content);
    return text;
}

static bool check_disks(xmlNode *domain, GError **error)
{
    g_autofree char *foreign = value_of(
        domain, WRITABLE_DISKS "[not(source/@file or source/@dev) or @type='dir' or .//encryption"
                               " or source/dataStore or source/slices]/target/@dev");
    g_autofree char *unnamed = value_of(
        domain, "devices/disk[@type='nvme' or @type='vhostuser' or @type='vhostvdpa']/target/@dev");

    return !(foreign || unnamed) ||
           fail(error, EXIT_UNJUDGED,
                "its disk %s is no plain file or block device, so it cannot get an overlay",
                foreign ? foreign : unnamed);
}

/* Any other could bring in a disk, a network or a host device that the XML does not show. */
static bool check_qemu_arguments(xmlNode *domain, GError **error)
{
    static const char *const harmless[] = {"-fw_cfg", "-global",     "-cpu",
                                           "-smbios", "-overcommit", NULL};
    g_autoptr(GPtrArray) arguments = xml_select(domain, QEMU_ARGUMENTS);

    for (unsigned i = 0; i < arguments->len; i += 2) {
        g_autofree char *option = value_of(arguments->pdata[i], "@value");

        if (!option || !g_strv_contains(harmless, option))
            return fail(error, EXIT_UNJUDGED,
                        "it passes %s straight to QEMU, and what that touches cannot be known. "
                        "Take it out of a copy of the file",
                        option ? option : "an option");
    }
    return true;
}

static double memory_bytes(xmlNode *domain)
{
    g_autofree char *amount = value_of(domain, "memory");
    g_autofree char *given = value_of(domain, "memory/@unit");
    g_autofree char *unit = g_ascii_strdown(given ? given : "k", -1);
    double bytes = amount ? g_ascii_strtod(amount, NULL) : 0;

    for (const char *scale = "bkmgtpe"; *scale && *scale != *unit; scale++)
        bytes *= 1024;
    return bytes;
}

/* Huge pages come from a pool of their own, and QEMU does not start if that is too small. */
static bool check_memory(xmlNode *domain, unsigned guests, GError **error)
{
    g_autoptr(GPtrArray) huge = xml_select(domain, "memoryBacking/hugepages");

    return huge->len > 0 || memory_check(memory_bytes(domain) * guests / (1 << 20), error);
}

xmlDoc *copy_read(const char *path, unsigned guests, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (!unpack_within(path, MAX_XML_BYTES, text, error))
        return NULL;
    g_autoptr(xmlDoc) document = xml_parse_bytes(text->str, text->len);
    xmlNode *domain = xmlDocGetRootElement(document);
    if (!domain || !xmlStrEqual(domain->name, BAD_CAST "domain") || document->intSubset)
        (void)fail(error, EXIT_UNJUDGED, "it is not a <domain>, as `virsh dumpxml` prints one");
    else if (check_disks(domain, error) && check_qemu_arguments(domain, error) &&
             check_memory(domain, guests, error))
        return g_steal_pointer(&document);
    g_prefix_error(error, "cannot use %s: ", path);
    return NULL;
}

static bool overlay_disk(xmlNode *disk, const char *overlay, struct deadline deadline,
                         GError **error)
{
    g_autofree char *given = value_of(disk, "source/@file | source/@dev");
    g_autofree char *path = g_canonicalize_filename(given, NULL);
    g_autofree char *format = value_of(disk, "driver/@type");

    /* libvirt never guesses a format either. */
    if (!disk_overlay(path, format ? format : "raw", overlay, deadline, error))
        return false;
    drop(disk, "source | @sgio | @rawio | driver/@io | driver/@cache | @device[.='lun']");
    xml_set(disk, "type", "file");
    xml_add(disk, "source", "file", overlay, NULL);
    xml_set(xml_child(disk, "driver"), "type", "qcow2");
    xml_set(xml_child(disk, "driver"), "cache", "unsafe");
    return true;
}

/* A copy, not the template: the variables hold the entry that the system boots from. */
static bool copy_variables(const Machine *machine, xmlNode *domain, GError **error)
{
    g_autoptr(GPtrArray) uefi =
        xml_select(domain, "os[@firmware='efi' or nvram or loader/@type='pflash']");
    g_autoptr(GPtrArray) flash = xml_select(domain, "os/loader[@type='pflash']");
    g_autoptr(GPtrArray) stateless = xml_select(domain, "os/loader[@stateless='yes']");
    g_autofree char *theirs = value_of(domain, "os/nvram[not(@type)] | os/nvram/source/@file");
    g_autofree char *ours = g_build_filename(machine->workspace->path, "nvram", NULL);

    if (flash->len > 0)
        xml_set(flash->pdata[0], "readonly", "yes");
    if (uefi->len == 0 || stateless->len > 0)
        return true;
    drop(domain, "os/nvram/node() | os/nvram/@type");
    xml_text(xml_child(uefi->pdata[0], "nvram"), "%s", ours);
    return !theirs || (access(theirs, F_OK) != 0 && errno == ENOENT) ||
           copy_file(theirs, 0, TO_THE_END, ours, error);
}

static void choose_accelerator(Machine *machine, xmlNode *domain)
{
    g_autofree char *type = value_of(domain, "@type");
    g_autoptr(GPtrArray) hosts = xml_select(domain, "cpu[@mode='host-passthrough']");

    machine->kvm &= g_strcmp0(type, "kvm") == 0;
    if (machine->kvm)
        return;
    xml_set(domain, "type", "qemu");
    if (hosts->len > 0)
        xml_set(hosts->pdata[0], "mode", "maximum");
    drop(domain,
         "cpu/cache | cpu/maxphysaddr[@mode='passthrough'] | features/kvm | features/hyperv");
}

bool copy_isolate(Machine *machine, xmlNode *domain, struct deadline deadline, GError **error)
{
    if (!copy_variables(machine, domain, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(dropped); i++)
        drop(domain, dropped[i]);
    drop(domain, "@id");
    xml_text(xml_add(domain, "name", NULL), "%s", machine->workspace->name);
    choose_accelerator(machine, domain);

    /* So that a failure to boot is heard, and a panic ends the guest. */
    xml_add(xml_child(domain, "os"), "bios", "useserial", "yes", NULL);
    xml_child(xml_child(domain, "devices"), "panic");
    xml_text(xml_add(domain, "on_crash", NULL), "destroy");

    g_autoptr(GPtrArray) disks = xml_select(domain, WRITABLE_DISKS);
    for (unsigned i = 0; i < disks->len; i++) {
        g_autofree char *overlay = g_strdup_printf("%s/disk%u.qcow2", machine->workspace->path, i);

        if (!overlay_disk(disks->pdata[i], overlay, deadline, error))
            return false;
    }
    return true;
}

void copy_choose_cards(xmlNode *domain, const struct cards *cards)
{
    g_autoptr(GPtrArray) hostdevs = xml_select(domain, "devices/hostdev");
    g_autoptr(GPtrArray) missing =
        cards ? g_ptr_array_copy(cards->items, NULL, NULL) : g_ptr_array_new();
    g_autoptr(GPtrArray) functions = cards_functions(missing);

    g_ptr_array_set_free_func(missing, NULL);
    for (unsigned i = 0; i < hostdevs->len; i++) {
        g_autoptr(GPtrArray) source =
            xml_select(hostdevs->pdata[i], "self::*[@type='pci' or @type='mdev']/source/address");
        g_autofree char *name = source->len > 0 ? hostdevs_name(source->pdata[0]) : g_strdup("");

        if (!g_ptr_array_find_with_equal_func(functions, name, g_str_equal, NULL)) {
            drop(hostdevs->pdata[i], ".");
            continue;
        }
        xml_set(hostdevs->pdata[i], "managed", "no");
        drop(hostdevs->pdata[i], "@display | @ramfb");
        for (unsigned j = missing->len; j-- > 0;)
            if (g_ptr_array_find_with_equal_func(((Card *)missing->pdata[j])->functions, name,
                                                 g_str_equal, NULL))
                g_ptr_array_remove_index(missing, j);
    }
    if (missing->len > 0)
        hostdevs_add(domain, &(struct cards){.items = missing}, true);
}
