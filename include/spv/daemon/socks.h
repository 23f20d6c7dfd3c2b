/* The client's side of a SOCKS5 handshake (RFC 1928 and 1929), on bytes alone. */
#pragma once

#include "spv/p2p/endpoint.h"

enum socks_stage { SOCKS_METHOD, SOCKS_LOGIN, SOCKS_REPLY, SOCKS_OPEN, SOCKS_FAILED };

struct socks {
    enum socks_stage stage;
    const struct endpoint *target;
    const char *failure; /* static text, once it has failed */
};

/* Appends the greeting. `target` must outlive the handshake. */
void socks_start(struct socks *socks, const struct endpoint *target, struct buf *out);
/* Takes the proxy's whole answers at the front of `bytes`, appends what to send next, and returns
 * their size. Once it is open, the rest is the peer's. */
size_t socks_advance(struct socks *socks, struct span bytes, struct buf *out);
