/* The listening sockets. Each is non-blocking, or -1 on error. */
#pragma once

#include "spv/api/api.h"

/* `option` names it in the error. */
int listen_tcp(const struct endpoint *endpoint, const char *option, struct error *error);
int listen_local(const struct api_config *config, const char *path, struct error *error);
