#include "ask.h"

#include "print.h"
#include "spv/api/item_args.h"

#include <stdio.h>

enum outcome report(struct invocation *call, enum outcome outcome, struct answer *answer,
                    show_for_people *show)
{
    if (outcome == EXIT_DONE && call->style == STYLE_TEXT) {
        json_t *result = answer_value(answer);
        show(result);
        json_decref(result);
    } else if (outcome == EXIT_DONE) {
        print_json(call, answer->result);
        putchar('\n');
    }
    answer_clear(answer);
    return outcome;
}

enum outcome ask(struct invocation *call, json_t *params, show_for_people *show)
{
    struct answer answer = {0};
    return report(call, client_call(call, call->command->name, params, &answer), &answer, show);
}

bool words_are_items(struct invocation *call)
{
    struct item_list items = {0};
    bool valid = json_array_size(call->words) == 0 ||
                 items_from_json(&items, call->words, NULL, call->network, &call->error);
    item_list_clear(&items);
    return valid;
}
