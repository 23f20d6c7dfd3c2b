#include "spv/api/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

char *default_datadir(struct error *error)
{
    /* The XDG specification has a relative path ignored. */
    const char *data_home = getenv("XDG_DATA_HOME");
    if (data_home && data_home[0] == '/')
        return xformat("%s/spvd", data_home);

    const char *home = getenv("HOME");
    if (!home || !home[0]) {
        const struct passwd *user = getpwuid(geteuid());
        home = user ? user->pw_dir : NULL;
    }
    if (!home) {
        error_set(error, "this user has no home folder: give --datadir");
        return NULL;
    }
    return xformat("%s/.local/share/spvd", home);
}

static bool listen_at(int fd, const struct sockaddr_un *address)
{
    unlink(address->sun_path);
    return bind(fd, (const struct sockaddr *)address, sizeof *address) == 0 &&
           chmod(address->sun_path, 0600) == 0 && fcntl(fd, F_SETFL, O_NONBLOCK) == 0 &&
           listen(fd, SOMAXCONN) == 0;
}

static bool connect_to(int fd, const struct sockaddr_un *address)
{
    return connect(fd, (const struct sockaddr *)address, sizeof *address) == 0;
}

int control_socket_address(const char *folder, struct sockaddr_un *address)
{
    int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    const size_t room = sizeof address->sun_path;
    if ((size_t)snprintf(address->sun_path, room, "%s/" SOCKET_NAME, folder) >= room)
        snprintf(address->sun_path, room, "/proc/self/fd/%d/" SOCKET_NAME, folder_fd);
    return folder_fd;
}

static int open_socket(const char *folder, bool (*attach)(int, const struct sockaddr_un *))
{
    struct sockaddr_un address;
    int folder_fd = control_socket_address(folder, &address);
    if (folder_fd < 0)
        return -1;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool attached = fd >= 0 && attach(fd, &address);
    int cause = errno;
    if (!attached && fd >= 0)
        close(fd);
    close(folder_fd);
    errno = cause;
    return attached ? fd : -1;
}

int control_socket_listen(const char *folder)
{
    return open_socket(folder, listen_at);
}

int control_socket_connect(const char *folder)
{
    return open_socket(folder, connect_to);
}
