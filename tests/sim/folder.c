#include "sim/folder.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void must(bool done, const char *path)
{
    if (!done) {
        perror(path);
        abort();
    }
}

char *folder_create(void)
{
    const char *parent = getenv("TMPDIR");
    char *path = xformat("%s/spvd-sim-XXXXXX", parent ? parent : "/tmp");
    must(mkdtemp(path), path);
    return path;
}

/* What is in it, down to two levels, with each folder before its files. */
static glob_t list(const char *path)
{
    glob_t found = {0};
    char *pattern = xformat("%s/{*,*/*}", path);
    glob(pattern, GLOB_BRACE, NULL, &found);
    free(pattern);
    return found;
}

void folder_destroy(char *path)
{
    if (!path)
        return;
    glob_t found = list(path);
    for (size_t i = found.gl_pathc; i-- > 0;)
        remove(found.gl_pathv[i]);
    globfree(&found);
    must(remove(path) == 0, path);
    free(path);
}

void folder_damage(const char *path, struct rng *rng)
{
    glob_t found = list(path);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat status;
        if (stat(found.gl_pathv[i], &status) || !S_ISREG(status.st_mode) || status.st_size == 0)
            continue;
        int file = open(found.gl_pathv[i], O_WRONLY);
        off_t place = (off_t)rng_below(rng, (uint64_t)status.st_size);
        must(chance(rng, 70) ? pwrite(file, "?", 1, place) == 1 : ftruncate(file, place) == 0,
             path);
        close(file);
    }
    globfree(&found);
}
