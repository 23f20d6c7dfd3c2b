#include "spv/deliver/apprise.h"

#include "spv/base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRAM "apprise"

static bool is_installed(void)
{
    const char *path = getenv("PATH");
    char *folders = xstrdup(path ? path : "/bin:/usr/bin"), *rest = folders;
    bool found = false;
    for (const char *folder; !found && (folder = strsep(&rest, ":"));) {
        char *program = xformat("%s/" PROGRAM, *folder ? folder : ".");
        found = access(program, X_OK) == 0;
        free(program);
    }
    free(folders);
    return found;
}

bool apprise_check(const char *url, struct error *error)
{
    const size_t scheme = text_alnum_run(text_of(url)).size;
    if (!scheme || strncmp(url + scheme, "://", 3) != 0)
        return FAIL(error, "expected an Apprise URL, such as ntfys://my-topic");
    return is_installed() || FAIL(error, "alerts need the program " PROGRAM ", which is not in "
                                         "PATH: sudo apt install " PROGRAM);
}

/* The caller frees its `variable`. */
static struct command_line command_for(char *const *words, const char *url, const char *text)
{
    return (struct command_line){words, text, xformat("APPRISE_URLS=%s", url), .silent = true};
}

bool apprise_accepts(const char *url, struct error *error)
{
    struct command_line command = command_for((char *[]){PROGRAM, "--dry-run", NULL}, url, "");
    const pid_t pid = command_start(&command, error);
    free(command.variable);
    int status;
    return pid && ((waitpid(pid, &status, 0) == pid && status == 0) ||
                   FAIL(error, PROGRAM " does not accept the URL: see " PROGRAM " --details"));
}

pid_t apprise_start(struct children *children, const char *url, const char *text,
                    child_ended *ended, void *argument, struct error *error)
{
    struct command_line command =
        command_for((char *[]){PROGRAM, "--title", "spvd", NULL}, url, text);
    const pid_t pid = children_start(children, &command, ended, argument, error);
    free(command.variable);
    return pid;
}
