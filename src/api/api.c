#include "spv/api/api.h"

#include "routes.h"
#include "spv/api/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { TOKEN_BYTES = 32, SHORTEST_TOKEN = 16, LONGEST_TOKEN = 1024 };

struct api {
    char *socket_path, *token;
    struct routes local_routes, tcp_routes;
    struct http_server *local, *tcp;
};

/* The token in the file, which stays the same across restarts. An empty file gets a new one. */
static char *token_in(int fd, struct error *error)
{
    char text[LONGEST_TOKEN + 1] = "";
    ssize_t size = fd < 0 ? -1 : read(fd, text, LONGEST_TOKEN);
    if (size > 0) {
        text[strcspn(text, " \t\r\n")] = '\0';
        if (strlen(text) >= SHORTEST_TOKEN)
            return xstrdup(text);
        error_set(error, "a token has %d characters or more; remove the file to get a new one",
                  SHORTEST_TOKEN);
        return NULL;
    }
    char *token = random_hex(TOKEN_BYTES);
    if (size == 0 && dprintf(fd, "%s", token) > 0 && fsync(fd) == 0)
        return token;
    error_set(error, "%s", strerror(errno));
    free(token);
    return NULL;
}

static char *load_token(const char *folder, struct error *error)
{
    char *path = xformat("%s/" TOKEN_NAME, folder);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    char *token = token_in(fd, error);
    if (!token)
        error_prefix(error, "%s", path);
    if (fd >= 0)
        close(fd);
    free(path);
    return token;
}

static bool switch_on(int fd, int level, int option)
{
    return setsockopt(fd, level, option, &(int){1}, sizeof(int)) == 0;
}

/* Accepted sockets inherit the options. Keep-alive finds the streams whose client has vanished. */
static int listen_on(const struct addrinfo *address, struct error *error)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && switch_on(fd, SOL_SOCKET, SO_REUSEADDR) &&
        switch_on(fd, SOL_SOCKET, SO_KEEPALIVE) && switch_on(fd, IPPROTO_TCP, TCP_NODELAY) &&
        setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){CLIENT_TIMEOUT_SECONDS}, sizeof(int)) ==
            0 &&
        bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    error_set(error, "%s", strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

static int listen_tcp(struct endpoint endpoint, struct error *error)
{
    char port[8];
    snprintf(port, sizeof port, "%u", endpoint.port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found = NULL;
    int fd = -1, cause = getaddrinfo(endpoint.host, port, &hints, &found);
    if (cause) {
        error_set(error, "%s", gai_strerror(cause));
    } else {
        /* For a name with both, such as localhost, IPv4 is what every client tries. */
        const struct addrinfo *ipv4 = found;
        while (ipv4->ai_family != AF_INET && ipv4->ai_next)
            ipv4 = ipv4->ai_next;
        fd = listen_on(ipv4->ai_family == AF_INET ? ipv4 : found, error);
        freeaddrinfo(found);
    }
    if (fd < 0)
        error_prefix(error, "--http: cannot listen on %s", endpoint_show(&endpoint).text);
    return fd;
}

static bool start_tcp(struct api *api, const struct context *context, struct error *error)
{
    api->token = load_token(api->local_routes.config->folder, error);
    int fd = api->token ? listen_tcp(api->local_routes.config->http, error) : -1;
    if (fd < 0)
        return false;
    api->tcp_routes = api->local_routes;
    api->tcp_routes.token = api->token;
    api->tcp = http_server_create(context, fd, routes_handler(&api->tcp_routes));
    return true;
}

static bool start_local(struct api *api, const struct context *context, struct error *error)
{
    int fd = control_socket_listen(api->local_routes.config->folder);
    if (fd < 0)
        return FAIL(error, "cannot listen on %s: %s", api->socket_path, strerror(errno));
    api->local = http_server_create(context, fd, routes_handler(&api->local_routes));
    return true;
}

struct api *api_create(const struct context *context, const struct api_config *config,
                       struct receivers *receivers, struct error *error)
{
    struct api *api = xcalloc(1, sizeof *api);
    api->socket_path = xformat("%s/" SOCKET_NAME, config->folder);
    api->local_routes =
        (struct routes){.config = config, .context = context, .receivers = receivers};
    if ((!config->http.port || start_tcp(api, context, error)) && start_local(api, context, error))
        return api;
    api_destroy(api);
    return NULL;
}

void api_destroy(struct api *api)
{
    if (!api)
        return;
    if (api->local)
        unlink(api->socket_path);
    http_server_destroy(api->local);
    http_server_destroy(api->tcp);
    free(api->socket_path);
    free(api->token);
    free(api);
}

void api_feed(struct api *api)
{
    http_server_feed(api->local);
    if (api->tcp)
        http_server_feed(api->tcp);
}

bool api_is_writing(const struct api *api)
{
    return http_server_is_writing(api->local) || (api->tcp && http_server_is_writing(api->tcp));
}
