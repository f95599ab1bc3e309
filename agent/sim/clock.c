/* The modelled clock: time passes only when the simulated device is said to take some. */
#include "agent/harness/platform.h"
#include "agent/sim/sim.h"

#define MAX_STREAMS 8

/* Without its interrupt, a driver looks again only after this long. */
#define LOST_INTERRUPT_S 0.5
#define INTERRUPT_S 20e-6

struct sim_stream {
    bool in_use;
    double busy_until;
};

static struct sim_stream streams[MAX_STREAMS]; /* the first is the default stream */
static double now;

double platform_seconds(void)
{
    return now;
}

void platform_pause(double seconds)
{
    now += seconds;
}

void sim_occupy(cudaStream_t stream, double seconds)
{
    struct sim_stream *queue = stream ? stream : streams;

    queue->busy_until = (queue->busy_until > now ? queue->busy_until : now) + seconds;
}

cudaError_t cudaDeviceSynchronize(void)
{
    for (size_t i = 0; i < MAX_STREAMS; i++)
        if (streams[i].busy_until > now)
            now = streams[i].busy_until;
    return sim_status();
}

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
    for (*stream = streams + 1; *stream < streams + MAX_STREAMS; ++*stream) {
        if (!(*stream)->in_use) {
            (*stream)->in_use = true;
            return sim_status();
        }
    }
    return cudaErrorMemoryAllocation;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    stream->in_use = false;
    return sim_status();
}

/* An event stands for all that came before it, so it needs no state. */
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    (void)flags;
    *event = NULL;
    return sim_status();
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    (void)event;
    sim_occupy(stream, sim_broken(FAULT_LOST_IRQ) ? LOST_INTERRUPT_S : INTERRUPT_S);
    return sim_status();
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    (void)event;
    return cudaDeviceSynchronize();
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    (void)event;
    return sim_status();
}
