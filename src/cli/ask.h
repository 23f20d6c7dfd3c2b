/* The usual course of a command: call the method of its name, and print the result. */
#pragma once

#include "client.h"

typedef void show_for_people(const json_t *result);

/* Prints and clears the answer to a call that ended in `outcome`. */
enum outcome report(struct invocation *call, enum outcome outcome, struct answer *answer,
                    show_for_people *show);
/* Releases `params`. */
enum outcome ask(struct invocation *call, json_t *params, show_for_people *show);
/* False if the words are not items. They are checked here so that no secret leaves this process. */
bool words_are_items(struct invocation *call);
