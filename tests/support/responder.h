/* The answering side of BIP324, which the daemon never is. */
#pragma once

#include "spv/p2p/cipher.h"
#include "spv/p2p/transport.h"

/* Zeroed has not been greeted. */
struct responder {
    struct ciphers ciphers;
    struct buf ours, theirs; /* each side's garbage, until a packet has vouched for it */
    bool terminated;         /* the other side's terminator has come */
};

/* Takes a whole opening, and appends a key, so many bytes of garbage and the terminator. */
void responder_greet(struct responder *responder, const struct network *network,
                     struct span opening, size_t garbage, struct buf *out);
void responder_put(struct responder *responder, struct span contents, bool decoy, struct buf *out);
/* The same for a message, under its command's long form. */
void responder_put_message(struct responder *responder, const char *command, struct span payload,
                           struct buf *out);
/* Takes a whole packet off `input`, and the terminator before the first. False if either is bad. */
bool responder_take(struct responder *responder, struct input *input, struct span *contents);
void responder_clear(struct responder *responder);
