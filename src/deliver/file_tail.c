#include "file_tail.h"

#include "spv/store/events.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

static const char EVENT_START[] = "{\"id\":";
enum { EVENT_START_SIZE = sizeof EVENT_START - 1 };

static size_t last_line_start(struct span text)
{
    const uint8_t *line_end = memrchr(text.data, '\n', text.size);
    return line_end ? (size_t)(line_end - text.data) + 1 : 0;
}

/* The id that `line` starts with, or -1. */
static int64_t id_claimed(struct span line)
{
    char head[32] = "", *after_id = NULL;
    memcpy(head, line.data, MIN_OF(line.size, sizeof head - 1));
    const int64_t id = strtoll(head + EVENT_START_SIZE, &after_id, 10);
    return id > 0 && *after_id == ',' ? id : -1;
}

static bool begins_with(const char *json, struct span line)
{
    return strlen(json) >= line.size && memcmp(json, line.data, line.size) == 0;
}

/* Lines that format 1 wrote lack the uid, which is an event's second member. */
static const char *without_uid(char *json)
{
    char *uid = strchr(json, ','), *rest = uid ? strchr(uid + 1, ',') : NULL;
    if (rest)
        memmove(uid, rest, strlen(rest) + 1);
    return json;
}

/* The id of the stored event that begins with `line`, or -1. */
static int64_t id_of(struct store *store, struct span line)
{
    const int64_t id = id_claimed(line);
    char *json = id > 0 ? store_event(store, id) : NULL;
    const bool same = json && (begins_with(json, line) || begins_with(without_uid(json), line));
    free(json);
    return same ? id : -1;
}

/* `lines` is not empty, and ends with a line end. */
static int64_t last_id_in(struct store *store, struct span lines, int64_t known)
{
    int64_t id = -1;
    for (size_t end = lines.size; id < 0 && end > 0;) {
        const size_t start = last_line_start(span_of(lines.data, end - 1));
        const struct span line = span_of(lines.data + start, end - 1 - start);
        if (end == lines.size || id_claimed(line) > known)
            id = id_of(store, line);
        end = start;
    }
    return id;
}

static struct file_tail tail_of(struct store *store, struct span text, int64_t known)
{
    const size_t whole = last_line_start(text);
    struct span rest = span_of(text.data + whole, text.size - whole);
    struct file_tail tail = {.last_id = -1, .whole = (off_t)whole};
    if (rest.size) {
        /* A power cut can leave zeroes where the last write should be. */
        tail.torn = rest.data[0] == 0 ||
                    memcmp(rest.data, EVENT_START, MIN_OF(rest.size, EVENT_START_SIZE)) == 0;
        tail.foreign = !tail.torn;
    }
    if (whole)
        tail.last_id = last_id_in(store, span_of(text.data, whole), known);
    else if (tail.torn)
        tail.last_id = MAX_OF(id_of(store, rest) - 1, -1);
    return tail;
}

bool file_tail_read(int fd, struct store *store, int64_t known, struct file_tail *tail)
{
    *tail = (struct file_tail){.last_id = -1};
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    const size_t size = (size_t)status.st_size;
    if (size == 0)
        return true;
    void *text = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (text == MAP_FAILED)
        return false;
    *tail = tail_of(store, span_of(text, size), known);
    munmap(text, size);
    return true;
}

int file_open_by_inode(const char *folder, ino_t inode)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return -1;
    int fd = -1;
    for (const struct dirent *entry; fd < 0 && (entry = readdir(listing));) {
        struct stat status;
        if (fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode) && status.st_ino == inode)
            fd = openat(dirfd(listing), entry->d_name, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    }
    closedir(listing);
    return fd;
}
