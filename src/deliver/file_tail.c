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

/* The id of the stored event that begins with `line`, or -1. */
static int64_t id_of(struct store *store, struct span line)
{
    char head[32] = "", *after_id = NULL;
    memcpy(head, line.data, MIN_OF(line.size, sizeof head - 1));
    int64_t id = strtoll(head + EVENT_START_SIZE, &after_id, 10);
    char *json = id > 0 && *after_id == ',' ? store_event(store, id) : NULL;
    bool same = json && strlen(json) >= line.size && memcmp(json, line.data, line.size) == 0;
    free(json);
    return same ? id : -1;
}

static struct file_tail tail_of(struct store *store, struct span text)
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
    if (whole) {
        size_t start = last_line_start(span_of(text.data, whole - 1));
        tail.last_id = id_of(store, span_of(text.data + start, whole - 1 - start));
    } else if (tail.torn) {
        tail.last_id = MAX_OF(id_of(store, rest) - 1, -1);
    }
    return tail;
}

bool file_tail_read(int fd, struct store *store, struct file_tail *tail)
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
    *tail = tail_of(store, span_of(text, size));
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
