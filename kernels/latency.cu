#include "kernels/latency.h"

#include "kernels/hardware.h"

KERNEL(linger, struct linger_args)
{
    if (args.nanoseconds > 0) {
        const uint64_t start = device_nanoseconds();

        while (device_nanoseconds() - start < args.nanoseconds)
            continue;
    }
    ++*args.launches;
}
