/* A frame is the network's magic, a command, a length and a checksum, then the payload. */
#include "spv/p2p/transport.h"

#include "spv/base/alloc.h"

#include <stdlib.h>

enum {
    COMMAND_AT = 4,
    LENGTH_AT = COMMAND_AT + COMMAND_SIZE,
    CHECKSUM_AT = LENGTH_AT + 4,
    CHECKSUM_SIZE = 4,
    HEAD_SIZE = CHECKSUM_AT + CHECKSUM_SIZE,
};

static void put(struct transport *transport, const char *command, struct span payload,
                struct buf *out)
{
    buf_put(out, transport->network->magic, COMMAND_AT);
    command_put(out, command);
    buf_put_u32(out, (uint32_t)payload.size);
    buf_put(out, hash256(payload).b, CHECKSUM_SIZE);
    buf_put(out, payload.data, payload.size);
}

/* A block's merkle root proves all that is used of it, at a fraction of the checksum's cost. */
static bool is_damaged(const struct message *message, const uint8_t *checksum)
{
    return message->type != MESSAGE_OTHER && message->type != MESSAGE_BLOCK &&
           memcmp(hash256(message->payload).b, checksum, CHECKSUM_SIZE) != 0;
}

static enum transport_result take(struct transport *transport, struct input *input,
                                  struct message *message, struct buf *reply)
{
    (void)reply;
    if (input->left < HEAD_SIZE)
        return TRANSPORT_PARTIAL;
    const uint8_t *head = input->next;
    uint32_t size = load_u32(head + LENGTH_AT);
    if (memcmp(head, transport->network->magic, COMMAND_AT) != 0)
        return TRANSPORT_FOREIGN;
    if (size > MAX_PAYLOAD_BYTES)
        return TRANSPORT_OVERSIZED;
    if (input->left - HEAD_SIZE < size)
        return TRANSPORT_PARTIAL;
    input_skip(input, HEAD_SIZE + size);
    *message = (struct message){command_type(head + COMMAND_AT), span_of(head + HEAD_SIZE, size)};
    if (is_damaged(message, head + CHECKSUM_AT))
        message->type = MESSAGE_OTHER;
    return TRANSPORT_MESSAGE;
}

static void destroy(struct transport *transport)
{
    free(transport);
}

struct transport *transport_v1(const struct network *network)
{
    const struct transport plain = {put, take, destroy, network, NULL};
    return xmemdup(&plain, sizeof plain);
}
