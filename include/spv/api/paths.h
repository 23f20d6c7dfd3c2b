/* Where the daemon keeps its files, and so where the client looks for it. */
#pragma once

#include "spv/base/error.h"

#include <sys/un.h>

#define SYSTEM_DATADIR "/var/lib/spvd"
/* In DATADIR/NETWORK. */
#define SOCKET_NAME "spvd.sock"
#define TOKEN_NAME "token"

/* $XDG_DATA_HOME/spvd, else ~/.local/share/spvd. The caller frees it. NULL if there is no home. */
char *default_datadir(struct error *error);

/* An address for `folder`/SOCKET_NAME. It is good until the returned descriptor is closed, since a
 * path that is too long for an address goes through that. -1, with errno set, on failure. */
int control_socket_address(const char *folder, struct sockaddr_un *address);
/* A listening or a connected Unix socket for `folder`/SOCKET_NAME, however long that path is.
 * Listening replaces an old socket, so hold the folder's lock. -1, with errno set, on failure. */
int control_socket_listen(const char *folder);
int control_socket_connect(const char *folder);
