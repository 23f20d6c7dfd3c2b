/* The command table as the command line shows it. */
#pragma once

#include "spv/api/commands.h"

struct usage_text {
    char text[320];
};

bool command_is_offered(const struct command *command);
bool param_is_option(const struct param *param);
/* --its-name, or a word's placeholder. */
struct usage_text param_shown(const struct param *param);
/* What follows the command's name. */
struct usage_text usage_of(const struct command *command);
/* For one command, or for all if it is NULL. contrib/completion.bash reads it. */
void print_help(const struct command *command, const struct command *common);
