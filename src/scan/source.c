#include "spv/scan/source.h"

#include <strings.h>

static const char *const names[SOURCE_COUNT] = {"auto", "bloom", "filters", "blocks"};

const char *source_name(enum source source)
{
    return names[source];
}

bool source_parse(const char *name, enum source *source)
{
    for (*source = SOURCE_BLOCKS; *source > SOURCE_AUTO; --*source)
        if (strcasecmp(name, names[*source]) == 0)
            break;
    return strcasecmp(name, names[*source]) == 0;
}
