#pragma once

#include "call.h"

/* The first step of every call: finds its method, and checks its scope and its parameters. */
enum flow dispatch(struct rpc_call *call);
