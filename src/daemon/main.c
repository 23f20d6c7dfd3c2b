#include "spv/daemon/daemon.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Until the loop runs, nothing is held that the store would not recover by itself. */
static void leave_at_once(int number)
{
    (void)number;
    _exit(EXIT_DONE);
}

static void prepare_process(void)
{
    umask(S_IRWXG | S_IRWXO);
    /* If one of these were closed, the database could take its number and be written over. */
    for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
        if (fcntl(file, F_GETFD) < 0 && open("/dev/null", O_RDWR) != file)
            _exit(EXIT_FAILED);

    signal(SIGINT, leave_at_once);
    signal(SIGTERM, leave_at_once);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* were it inherited as ignored, a hook's status would be lost */
    sigset_t until_the_loop_runs;
    sigemptyset(&until_the_loop_runs);
    sigaddset(&until_the_loop_runs, SIGHUP);
    pthread_sigmask(SIG_SETMASK, &until_the_loop_runs, NULL);
}

static enum exit_status obey(const struct options *options, struct console *console,
                             struct error *error)
{
    console->level = options->log_level;
    switch (options->request) {
    case REQUEST_RUN:
        return (options->check_only ? daemon_check : daemon_run)(options, console, error);
    case REQUEST_HELP:
        print_help(stdout);
        break;
    case REQUEST_VERSION:
        puts("spvd " PACKAGE_VERSION);
        break;
    }
    return fflush(stdout) == 0 || FAIL(error, "cannot write to stdout") ? EXIT_DONE : EXIT_FAILED;
}

int main(int argc, char **argv)
{
    prepare_process();
    struct console console;
    console_init(&console, LEVEL_INFO);
    struct options options;
    struct error error;
    enum exit_status status = EXIT_BAD_INPUT;
    const size_t count = argc > 0 ? (size_t)argc - 1 : 0;
    const bool valid = options_init(&options, count, argv + 1, &error);
    settings_hide_secrets(count, argv + 1);
    if (valid)
        status = obey(&options, &console, &error);
    if (status != EXIT_DONE)
        console_fail(&console, error.text);
    options_clear(&options);
    return (int)status;
}
