/* A file gives items that are valid on their own, or an error that is safe to print. */
#include "fuzz/fuzz.h"
#include "spv/import/watch_file.h"

#include <jansson.h>
#include <stdlib.h>

static void check_message(const char *text)
{
    json_t *as_utf8 = json_string(text);
    if (!as_utf8)
        abort();
    json_decref(as_utf8);
    for (; *text; text++)
        if ((uint8_t)*text < ' ' || *text == 0x7f)
            abort();
}

static void check_items(const struct item_list *list, const struct network *network)
{
    struct item_list again = {0};
    struct error error;
    for (size_t i = 0; i < list->count; i++)
        if (!item_list_add(&again, list->at[i].text, list->at[i].label, network, &error))
            abort();
    if (again.count != list->count)
        abort();
    item_list_clear(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct network *network = network_named("regtest");
    struct item_list list = {0};
    struct error error;
    if (watch_file_parse(&list, "file", span_of(data, size), network, &error)) {
        /* Only a list of comments may be empty, and the user is told of it. */
        require(list.count > 0 || item_list_note(&list, 0));
        check_items(&list, network);
    } else {
        check_message(error.text);
    }
    item_list_clear(&list);
    return 0;
}
