#include "base/lifetime.h"
#include "commands/commands.h"
#include "image/build.h"
#include "image/file.h"
#include "report/print.h"

#define BUILD_LIMIT_MS ((int64_t)2 * 3600 * 1000)

static void say(const char *doing)
{
    print(STYLE_DIM, "%s ...", doing);
    print_end_line();
}

static int inspect(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *words = image_describe(path, &error);

    if (!words)
        return print_refusal(error);
    print(STYLE_PLAIN, "IMAGE %s", words);
    print_end_line();
    return print_status(EXIT_PASSED);
}

static bool build(struct order *order, GError **error)
{
    if (!order->drivers)
        return fail(error, EXIT_UNJUDGED, "image build needs --driver. See cuda-ab image --help");
    if (order->jobs < 1)
        return fail(error, EXIT_UNJUDGED, "--jobs takes 1 or more");
    order->deadline = lifetime_deadline(BUILD_LIMIT_MS);
    return image_build(order, error);
}

int command_image(char **argv)
{
    static struct order order = {.say = say};
    const GOptionEntry options[] = {
        {"driver", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &order.drivers,
         "NVIDIA's .run file, a folder, or a package. Repeatable", "PATH"},
        {"kernel", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &order.kernels,
         "An installed release, or a folder or package. Repeatable (default: this host's)",
         "KERNEL"},
        {"headers", 0, 0, G_OPTION_ARG_FILENAME, &order.headers,
         "That kernel's headers (default: the installed ones)", "DIR"},
        {"proprietary", 0, 0, G_OPTION_ARG_NONE, &order.proprietary,
         "Build the proprietary modules, which Volta and older cards need", NULL},
        {"fabric-manager", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &order.fabric_managers,
         "Add Fabric Manager, for HGX boards, from a folder or a package", "PATH"},
        {"jobs", 0, 0, G_OPTION_ARG_INT, &order.jobs,
         "How many compilers to run at once (default: one for each CPU)", "N"},
        {0},
    };
    const struct usage usage = {
        .operands = "build|inspect FILE",
        .summary = "Builds an appliance for hosts that have no NVIDIA driver, or shows what is in "
                   "one.\nRun it as the side vm:FILE.",
        .examples = "Examples:\n"
                    "  cuda-ab image build --driver NVIDIA-Linux-x86_64-580.95.05.run gpu.img\n"
                    "  cuda-ab image inspect gpu.img\n",
        .options = options,
        .least = 2,
        .most = 2,
    };
    g_autoptr(GError) error = NULL;

    order.jobs = (int)g_get_num_processors();
    g_auto(GStrv) operands = parse_command_line(&usage, argv, &error);
    if (!operands)
        return print_refusal(error);
    order.output = operands[1];
    if (g_str_equal(operands[0], "inspect") ||
        (g_str_equal(operands[0], "build")
             ? build(&order, &error)
             : fail(&error, EXIT_UNJUDGED, "image takes build or inspect, not '%s'", operands[0])))
        return inspect(operands[1]);
    return print_refusal(error);
}
