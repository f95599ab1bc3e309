#include "agent/common/frame.h"

#include <assert.h>
#include <string.h>
#include <xxhash.h>

#define HEADER_SIZE offsetof(struct frame, payload)

uint64_t frame_checksum(const void *data, size_t size)
{
    return XXH64(data, size, 0);
}

enum wait_result frame_send(int fd, enum frame_type type, const void *payload, size_t size,
                            struct deadline deadline)
{
    struct frame frame;

    assert(size <= FRAME_MAX_PAYLOAD);
    frame.type = type;
    frame.size = (uint32_t)size;
    if (size > 0)
        memcpy(frame.payload, payload, size);
    return write_all(fd, &frame, HEADER_SIZE + size, deadline);
}

enum wait_result frame_receive(int fd, struct frame *frame, struct deadline deadline)
{
    const enum wait_result header = read_all(fd, frame, HEADER_SIZE, deadline);

    if (header != WAIT_OK)
        return header;
    if (frame->size > FRAME_MAX_PAYLOAD || frame->type >= FRAME_TYPE_COUNT) {
        frame->type = FRAME_MALFORMED;
        frame->size = 0;
    }
    frame->payload[frame->size] = '\0';
    return read_all(fd, frame->payload, frame->size, deadline);
}
