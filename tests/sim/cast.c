#include "sim/cast.h"

#include "spv/base/hex.h"
#include "spv/base/rng.h"
#include "spv/descriptor/descriptor.h"

#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *head;
    size_t random_bytes;
    const char *tail;
} TEMPLATES[PLAIN_COUNT] = {
    [PLAIN_P2WPKH] = {"0014", 20, ""},      [PLAIN_OTHER_P2WPKH] = {"0014", 20, ""},
    [PLAIN_P2WSH] = {"0020", 32, ""},       [PLAIN_P2TR] = {"5120", 32, ""},
    [PLAIN_P2PKH] = {"76a914", 20, "88ac"}, [PLAIN_P2SH] = {"a914", 20, "87"},
    [PLAIN_P2PK] = {"2102", 32, "ac"},      [PLAIN_NO_PUSH] = {"51", 0, ""},
};

static void make_plain(struct cast *cast)
{
    struct rng rng = {0};
    for (size_t i = 0; i < PLAIN_COUNT; i++) {
        struct buf *script = &cast->plain[i];
        hex_read(TEMPLATES[i].head, strlen(TEMPLATES[i].head), script);
        rng_fill(&rng, buf_extend(script, TEMPLATES[i].random_bytes), TEMPLATES[i].random_bytes);
        hex_read(TEMPLATES[i].tail, strlen(TEMPLATES[i].tail), script);
    }
}

void cast_init(struct cast *cast)
{
    *cast = (struct cast){0};
    make_plain(cast);
    struct error error;
    struct descriptor *wallet = descriptor_parse(CAST_WALLET, network_named("regtest"), &error);
    if (!wallet) {
        fprintf(stderr, "%s\n", error.text);
        abort();
    }
    for (uint32_t branch = 0; branch < BRANCHES; branch++)
        for (uint32_t index = 0; index < DERIVED_COUNT; index++)
            descriptor_script(wallet, branch, index, &cast->derived[branch][index]);
    descriptor_destroy(wallet);
}

void cast_clear(struct cast *cast)
{
    for (size_t i = 0; i < PLAIN_COUNT; i++)
        buf_clear(&cast->plain[i]);
    for (size_t branch = 0; branch < BRANCHES; branch++)
        for (size_t index = 0; index < DERIVED_COUNT; index++)
            buf_clear(&cast->derived[branch][index]);
}
