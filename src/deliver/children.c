#include "spv/deliver/children.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct child {
    pid_t pid;
    child_ended *ended; /* NULL once it has been killed */
    void *argument;
};

struct children {
    struct event *signal;
    ARRAY_OF(struct child) running;
};

/* A file in memory, unlike a pipe, takes a line of any size whether or not the child reads it. */
static int input_holding(const char *line)
{
    int fd = memfd_create("event", MFD_CLOEXEC);
    if (fd < 0 || (dprintf(fd, "%s\n", line) >= 0 && lseek(fd, 0, SEEK_SET) == 0))
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

/* The caller frees the list, but not its strings. */
static char **environment_with(char *variable)
{
    ARRAY_OF(char *) list = {0};
    for (char **old = environ; *old; old++)
        if (!variable || strncmp(*old, variable, strcspn(variable, "=") + 1) != 0)
            ARRAY_PUSH(&list, *old);
    ARRAY_PUSH(&list, variable);
    ARRAY_PUSH(&list, NULL);
    return list.at;
}

/* Returns 0 or an errno. */
static int spawn(const struct command_line *command, int input, pid_t *pid)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    if (command->silent)
        posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETSIGMASK);

    char **environment = environment_with(command->variable);
    int cause =
        posix_spawnp(pid, command->words[0], &files, &attributes, command->words, environment);
    free(environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return cause;
}

pid_t command_start(const struct command_line *command, struct error *error)
{
    pid_t pid = 0;
    const int input = input_holding(command->input);
    const int cause = input < 0 ? errno : spawn(command, input, &pid);
    if (input >= 0)
        close(input);
    if (cause)
        error_set(error, "cannot run %s: %s", command->words[0], strerror(cause));
    return cause ? 0 : pid;
}

bool command_succeeded(int status, struct error *error)
{
    if (WIFEXITED(status))
        return status == 0 || FAIL(error, "exit status %d", WEXITSTATUS(status));
    return FAIL(error, "it was ended by signal %d", WTERMSIG(status));
}

/* `ended` may start and kill children, which adds to the list but moves nothing within it. */
static void on_signal(evutil_socket_t number, short what, void *argument)
{
    (void)number, (void)what;
    struct children *children = argument;
    for (size_t i = children->running.count; i-- > 0;) {
        const struct child child = children->running.at[i];
        int status;
        if (waitpid(child.pid, &status, WNOHANG) != child.pid)
            continue;
        children->running.at[i] = children->running.at[--children->running.count];
        if (child.ended)
            child.ended(child.argument, status);
    }
}

struct children *children_create(struct event_base *loop)
{
    struct children *children = xcalloc(1, sizeof *children);
    children->signal = evsignal_new(loop, SIGCHLD, on_signal, children);
    evsignal_add(children->signal, NULL);
    return children;
}

void children_destroy(struct children *children)
{
    event_free(children->signal);
    free(children->running.at);
    free(children);
}

pid_t children_start(struct children *children, const struct command_line *command,
                     child_ended *ended, void *argument, struct error *error)
{
    const pid_t pid = command_start(command, error);
    if (pid)
        ARRAY_PUSH(&children->running, (struct child){pid, ended, argument});
    return pid;
}

void children_kill(struct children *children, pid_t child)
{
    kill(-child, SIGKILL);
    for (size_t i = 0; i < children->running.count; i++)
        if (children->running.at[i].pid == child)
            children->running.at[i].ended = NULL;
}
