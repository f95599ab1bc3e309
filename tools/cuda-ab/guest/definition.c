#include "guest/definition.h"

#include <libxml/tree.h>

#include "agent/common/frame.h"
#include "images/appliance.h"

#define QEMU_NAMESPACE "http://libvirt.org/schemas/domain/qemu/1.0"
#define MEMORY_MIB "512"

/* Attributes follow in pairs of name and value. */
G_GNUC_NULL_TERMINATED static xmlNode *element(xmlNode *parent, const char *name, ...)
{
    xmlNode *node = xmlNewChild(parent, NULL, BAD_CAST name, NULL);
    va_list attributes;

    va_start(attributes, name);
    for (const char *key; (key = va_arg(attributes, const char *));)
        xmlNewProp(node, BAD_CAST key, BAD_CAST va_arg(attributes, const char *));
    va_end(attributes);
    return node;
}

static void text(xmlNode *node, const char *content)
{
    xmlNodeAddContent(node, BAD_CAST content);
}

static void add_machine(xmlNode *domain, const struct definition *definition)
{
    text(element(domain, "name", NULL), definition->name);
    text(element(domain, "memory", "unit", "MiB", NULL), MEMORY_MIB);
    text(element(domain, "vcpu", NULL), "1");

    xmlNode *os = element(domain, "os", NULL);
    text(element(os, "type", "arch", "x86_64", "machine", "q35", NULL), "hvm");
    text(element(os, "kernel", NULL), definition->appliance->kernel);
    text(element(os, "initrd", NULL), definition->appliance->initramfs);
    text(element(os, "cmdline", NULL), APPLIANCE_COMMAND_LINE);

    element(element(domain, "features", NULL), "acpi", NULL);
    /* The host's glibc may need any instruction that the host has. */
    element(domain, "cpu", "mode", definition->kvm ? "host-passthrough" : "maximum", NULL);
    text(element(domain, "on_reboot", NULL), "destroy");
}

/* Left to libvirt, each device would get a root port of its own for the guest to enumerate. */
static void on_root_bus(xmlNode *device, const char *slot)
{
    element(device, "address", "type", "pci", "bus", "0", "slot", slot, "function", "0", NULL);
}

static xmlNode *socket_device(xmlNode *devices, const char *name, const char *path)
{
    xmlNode *device = element(devices, name, "type", "unix", NULL);

    element(device, "source", "mode", "connect", "path", path, NULL);
    return device;
}

static void add_devices(xmlNode *devices, const struct definition *definition)
{
    xmlNode *disk = element(devices, "disk", "type", "file", "device", "disk", NULL);

    element(disk, "driver", "name", "qemu", "type", "raw", NULL);
    element(disk, "source", "file", definition->appliance->disk, NULL);
    element(disk, "target", "dev", "vda", "bus", "virtio", NULL);
    element(disk, "readonly", NULL);
    on_root_bus(disk, "2");

    on_root_bus(element(devices, "controller", "type", "virtio-serial", "ports", "2", NULL), "3");
    element(socket_device(devices, "channel", definition->agent_socket), "target", "type", "virtio",
            "name", FRAME_PORT_NAME, NULL);
    socket_device(devices, "serial", definition->console_socket);
    element(devices, "controller", "type", "usb", "model", "none", NULL);
    element(devices, "memballoon", "model", "none", NULL);
}

/* libvirt has QEMU linger after the guest stops. The later option wins. */
static void add_own_ending(xmlNode *domain)
{
    xmlNode *options = element(domain, "commandline", NULL);

    xmlSetNs(options, xmlNewNs(domain, BAD_CAST QEMU_NAMESPACE, BAD_CAST "qemu"));
    element(options, "arg", "value", "-action", NULL);
    element(options, "arg", "value", "shutdown=poweroff", NULL);
}

char *definition_xml(const struct definition *definition)
{
    xmlDoc *document = xmlNewDoc(BAD_CAST "1.0");
    xmlNode *domain = xmlNewNode(NULL, BAD_CAST "domain");
    xmlChar *bytes = NULL;
    int size = 0;

    xmlDocSetRootElement(document, domain);
    xmlNewProp(domain, BAD_CAST "type", BAD_CAST(definition->kvm ? "kvm" : "qemu"));
    add_machine(domain, definition);
    add_devices(element(domain, "devices", NULL), definition);
    if (definition->ends_itself)
        add_own_ending(domain);
    xmlDocDumpFormatMemoryEnc(document, &bytes, &size, "UTF-8", 1);

    char *xml = g_strndup((const char *)bytes, (size_t)size);
    xmlFree(bytes);
    xmlFreeDoc(document);
    return xml;
}
