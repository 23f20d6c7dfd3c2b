/* --hook: a shell command for each event. */
#include "spv/deliver/delivery.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct hook {
    struct delivery delivery;
    pid_t running; /* also its process group; 0 if none */
    struct event *child_ended, *deadline;
};

/* A file in memory, unlike a pipe, takes an event of any size whether or not the hook reads it. */
static int input_holding(const char *json)
{
    int fd = memfd_create("event", MFD_CLOEXEC);
    if (fd < 0 || (dprintf(fd, "%s\n", json) >= 0 && lseek(fd, 0, SEEK_SET) == 0))
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

/* Returns 0 or an errno. */
static int spawn_shell(const char *command, int input, pid_t *pid)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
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

    char *arguments[] = {"sh", "-c", (char *)command, NULL};
    int cause = posix_spawn(pid, "/bin/sh", &files, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return cause;
}

static void send_event(struct delivery *delivery, int64_t id, const char *json)
{
    (void)id;
    struct hook *hook = (struct hook *)delivery;
    int input = input_holding(json);
    int cause =
        input < 0 ? errno : spawn_shell(delivery->context->config.hook, input, &hook->running);
    if (input >= 0)
        close(input);
    if (cause) {
        hook->running = 0;
        delivery_fail(delivery, strerror(cause));
    } else {
        timer_set(hook->deadline, ATTEMPT_TIMEOUT_SECONDS * 1000L);
    }
}

static void cancel(struct delivery *delivery)
{
    struct hook *hook = (struct hook *)delivery;
    if (hook->running)
        kill(-hook->running, SIGKILL);
    hook->running = 0;
    evtimer_del(hook->deadline);
}

static void on_deadline(evutil_socket_t fd, short what, void *argument)
{
    (void)fd, (void)what;
    struct error reason;
    error_set(&reason, "it was killed after %d s", ATTEMPT_TIMEOUT_SECONDS);
    cancel(argument);
    delivery_fail(argument, reason.text);
}

static void finish(struct hook *hook, int status)
{
    hook->running = 0;
    evtimer_del(hook->deadline);
    if (status == 0) {
        delivery_succeed(&hook->delivery);
        return;
    }
    struct error reason;
    if (WIFEXITED(status))
        error_set(&reason, "exit status %d", WEXITSTATUS(status));
    else
        error_set(&reason, "it was ended by signal %d", WTERMSIG(status));
    delivery_fail(&hook->delivery, reason.text);
}

/* Hooks are the only children, and those that were killed are collected here too. */
static void on_child_ended(evutil_socket_t signal_number, short what, void *argument)
{
    (void)signal_number, (void)what;
    struct hook *hook = argument;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        if (pid == hook->running)
            finish(hook, status);
}

static void destroy(struct delivery *delivery)
{
    struct hook *hook = (struct hook *)delivery;
    event_free(hook->child_ended);
    event_free(hook->deadline);
    free(hook);
}

struct delivery *hook_create(const struct context *context, struct error *error)
{
    static const struct delivery_kind kind = {
        .name = "hook", .send_event = send_event, .cancel = cancel, .destroy = destroy};
    struct hook *hook = xcalloc(1, sizeof *hook);
    delivery_init(&hook->delivery, &kind, context, context->config.hook);
    hook->deadline = evtimer_new(context->loop, on_deadline, hook);
    hook->child_ended = evsignal_new(context->loop, SIGCHLD, on_child_ended, hook);
    if (evsignal_add(hook->child_ended, NULL) == 0)
        return &hook->delivery;
    error_set(error, "--hook: cannot wait for child processes");
    delivery_destroy(&hook->delivery);
    return NULL;
}
