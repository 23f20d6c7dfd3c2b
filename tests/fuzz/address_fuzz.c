/* The input as an address, and as a script: each must come back from its other form. */
#include "fuzz/fuzz.h"
#include "spv/address/address.h"

#include <stdlib.h>
#include <strings.h>

static void try_network(const char *text, struct span bytes, const struct network *network)
{
    struct buf script = {0};
    struct error error;
    char shown[ADDRESS_TEXT_SIZE];
    if (address_read(text_of(text), network, &script, &error) &&
        (!address_show(buf_span(&script), network, shown) || strcasecmp(shown, text) != 0))
        abort();
    script.size = 0;
    if (address_show(bytes, network, shown) &&
        (!address_read(text_of(shown), network, &script, &error) ||
         !span_equal(buf_span(&script), bytes)))
        abort();
    buf_clear(&script);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = xformat("%.*s", (int)size, (const char *)data);
    try_network(text, span_of(data, size), network_named("main"));
    try_network(text, span_of(data, size), network_named("regtest"));
    free(text);
    return 0;
}
