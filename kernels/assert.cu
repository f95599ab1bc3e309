#include "kernels/assert.h"

#ifdef NDEBUG
#error "NDEBUG would compile this probe's trap away"
#endif
#ifdef __CUDACC__
#include <assert.h>
#endif

KERNEL(trap_from_limit, struct trap_args)
{
    const int64_t index = GLOBAL_INDEX;

    assert(index < args.limit);
}
