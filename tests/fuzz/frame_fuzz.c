/* The input as a stream of frames, and as each payload that is parsed without a peer's state. */
#include "fuzz/fuzz.h"

#include "spv/base/alloc.h"
#include "spv/p2p/transport.h"

enum { FRAME_HEAD_SIZE = 24 };

static void check_stream(struct span bytes, struct transport *plain)
{
    uint8_t *copy = xmemdup(bytes.data, bytes.size);
    struct input input = {copy, bytes.size};
    struct message message;
    for (size_t left = input.left; plain->take(plain, &input, &message, NULL) == TRANSPORT_MESSAGE;
         left = input.left)
        require(left - input.left == FRAME_HEAD_SIZE + message.payload.size);
    free(copy);
}

static void check_round_trip(struct span payload, struct transport *plain)
{
    struct buf frame = {0};
    plain->put(plain, "headers", payload, &frame);
    struct input input = {frame.data, frame.size};
    struct message message;
    require(plain->take(plain, &input, &message, NULL) == TRANSPORT_MESSAGE && input.left == 0);
    require(message.type == MESSAGE_HEADERS && span_equal(message.payload, payload));
    buf_clear(&frame);
}

static void check_payload(struct span payload)
{
    struct greeting greeting;
    version_parse(payload, &greeting);
    for (const char *letter = greeting.agent; *letter; letter++)
        require(*letter >= ' ' && *letter <= '~');

    struct reader entries = inventory_entries(payload);
    bool whole = !entries.failed;
    struct hash hash;
    for (uint32_t type; inventory_next(&entries, &type, &hash);)
        require(whole && !entries.failed);

    struct header_run run;
    headers_parse(payload, &run);
    require(run.count * HEADER_SIZE <= payload.size);
    header_run_clear(&run);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct transport *plain = transport_v1(network_named("regtest"));
    check_stream(span_of(data, size), plain);
    check_round_trip(span_of(data, size), plain);
    check_payload(span_of(data, size));
    plain->destroy(plain);
    return 0;
}
