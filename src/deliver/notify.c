#include "spv/deliver/notify.h"

#include "spv/import/secret.h"

#include <stdlib.h>
#include <string.h>

#define EVERY_EVENT UINT32_MAX

static uint32_t bit_of(const char *name)
{
    static const char *const names[] = {"seen",    "confirmed", "settled", "reorged", "replaced",
                                        "expired", "invoice",   "synced",  "warning"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(name, names[i]) == 0)
            return 1U << i;
    return strcasecmp(name, "all") == 0 ? EVERY_EVENT : 0;
}

bool notify_parse(const char *list, uint32_t *set, struct error *error)
{
    char *words = xstrdup(list), *rest = NULL;
    const char *word = strtok_r(words, ", \t", &rest);
    for (*set = 0; word && bit_of(word); word = strtok_r(NULL, ", \t", &rest))
        *set |= bit_of(word);

    bool valid = *set && !word;
    if (!valid)
        error_set(error,
                  "\"%s\" is not one of seen, confirmed, settled, reorged, replaced, expired, "
                  "invoice, synced and warning",
                  echo_of(word ? word : "").text);
    free(words);
    return valid;
}

bool notify_includes(uint32_t set, const char *name)
{
    return set == EVERY_EVENT || (set & bit_of(name));
}
