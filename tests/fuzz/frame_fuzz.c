/* The input as a stream of frames, and as each payload that is parsed without a peer's state. */
#include "fuzz/fuzz.h"

#include "spv/p2p/message.h"

#include <stdlib.h>

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void check_stream(struct span bytes, const struct network *network)
{
    struct reader stream = reader_of(bytes);
    struct message message;
    for (size_t left = stream.left; frame_read(&stream, network, &message) == FRAME_WHOLE;
         left = stream.left)
        require(left - stream.left == FRAME_HEAD_SIZE + message.payload.size);
}

static void check_round_trip(struct span payload, const struct network *network)
{
    struct buf frame = {0};
    frame_put(&frame, network, "headers", payload);
    struct reader stream = reader_of(buf_span(&frame));
    struct message message;
    require(frame_read(&stream, network, &message) == FRAME_WHOLE && stream.left == 0);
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
    const struct network *network = network_named("regtest");
    check_stream(span_of(data, size), network);
    check_round_trip(span_of(data, size), network);
    check_payload(span_of(data, size));
    return 0;
}
