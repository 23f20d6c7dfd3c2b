/* Where the daemon keeps its files, and so where the client looks for it. */
#pragma once

#include "spv/base/error.h"

#define SYSTEM_DATADIR "/var/lib/spvd"
/* In DATADIR/NETWORK. */
#define SOCKET_NAME "spvd.sock"
#define TOKEN_NAME "token"

/* $XDG_DATA_HOME/spvd, else ~/.local/share/spvd. The caller frees it. NULL if there is no home. */
char *default_datadir(struct error *error);

/* A listening or a connected Unix socket for `folder`/SOCKET_NAME, however long that path is.
 * Listening replaces an old socket, so hold the folder's lock. -1, with errno set, on failure. */
int control_socket_listen(const char *folder);
int control_socket_connect(const char *folder);
