/* The usual course of a command: call the method of its name, and print the result. */
#pragma once

#include "cli.h"

enum outcome ask(struct invocation *call);
