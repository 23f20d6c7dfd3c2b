/* Each event exactly once. The file's own last line says how far it got. The stored position, which
 * never runs ahead of what is on disk, speaks for files that have been rotated away. */
#include "events_file.h"

#include "batch.h"
#include "file_tail.h"
#include "spv/base/show.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BATCHES_PER_SYNC = 64 };

struct events_file {
    struct delivery delivery;
    char *folder, *path, *key;
    char *inode_key; /* in the store: which file was written last */
    int fd;          /* -1 until the next attempt opens it */
    unsigned unsynced_batches;
};

static void sync_position(struct events_file *file)
{
    /* A device, such as /dev/null, has nothing to sync. */
    if (file->unsynced_batches && (fdatasync(file->fd) == 0 || errno == EINVAL)) {
        file->unsynced_batches = 0;
        delivery_save(&file->delivery);
        engine_commit(context_engine(file->delivery.context));
    }
}

static void close_file(struct events_file *file)
{
    if (file->fd < 0)
        return;
    sync_position(file);
    close(file->fd);
    file->fd = -1;
    file->unsynced_batches = 0;
}

/* A file that was renamed after a crash may hold events that the stored position does not know. */
static void count_rotated(struct events_file *file, ino_t inode)
{
    int fd = file_open_by_inode(file->folder, inode);
    if (fd < 0)
        return;
    struct file_tail tail;
    if (file_tail_read(fd, file->delivery.context->store, file->delivery.place.position, &tail) &&
        tail.last_id >= file->delivery.place.position) {
        delivery_advance(&file->delivery, tail.last_id);
        if (tail.torn && ftruncate(fd, tail.whole) != 0)
            context_log(file->delivery.context, LEVEL_WARNING,
                        "the rotated events file ends in half a line: %s", strerror(errno));
    }
    close(fd);
}

/* Finds the position, and leaves the file ready for a new line. False with errno set. */
static bool resume(struct events_file *file, ino_t inode)
{
    const struct context *context = file->delivery.context;
    int64_t last_inode = 0;
    bool known = store_get_number(context->store, file->inode_key, &last_inode);
    if (known && (ino_t)last_inode != inode)
        count_rotated(file, (ino_t)last_inode);

    struct file_tail tail;
    if (!file_tail_read(file->fd, context->store, file->delivery.place.position, &tail) ||
        (tail.torn && ftruncate(file->fd, tail.whole) != 0) ||
        (tail.foreign && write(file->fd, "\n", 1) != 1))
        return false;
    if (tail.last_id >= 0)
        delivery_advance(&file->delivery, tail.last_id);

    store_put_number(context->store, file->inode_key, (int64_t)inode);
    file->unsynced_batches = 1;
    sync_position(file);
    return true;
}

static bool open_file(struct events_file *file, struct error *error)
{
    struct stat status;
    file->fd =
        open(file->path, O_RDWR | O_APPEND | O_CREAT | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0600);
    bool opened = file->fd >= 0 && fstat(file->fd, &status) == 0;
    if (opened && S_ISFIFO(status.st_mode))
        error_set(error, "%s is a pipe: read the events from stdout instead", file->path);
    else if (!opened || !resume(file, status.st_ino))
        error_set(error, "%s: %s", file->path, strerror(errno));
    else
        return true;
    close_file(file);
    return false;
}

/* Appends as many whole events as there is room for. */
static bool append(struct events_file *file, const struct batch *batch, struct error *error)
{
    size_t written = 0;
    ssize_t result = 1;
    while (written < batch->text.size && result > 0) {
        result = write(file->fd, batch->text.data + written, batch->text.size - written);
        written += result > 0 ? (size_t)result : 0;
    }
    if (result <= 0)
        error_set(error, "%s: %s", file->path, strerror(errno));

    const size_t whole = batch_count_within(batch, written);
    delivery_advance(&file->delivery, file->delivery.place.position + (int64_t)whole);
    file->unsynced_batches += whole > 0;
    const size_t torn = written - (whole ? batch->ends.at[whole - 1] : 0);
    if (torn && ftruncate(file->fd, lseek(file->fd, 0, SEEK_CUR) - (off_t)torn) != 0)
        close_file(file); /* opening it tries again */
    return result > 0;
}

static bool was_deleted(const struct events_file *file)
{
    struct stat status;
    return fstat(file->fd, &status) == 0 && status.st_nlink == 0;
}

static void send_batch(struct delivery *delivery)
{
    struct events_file *file = (struct events_file *)delivery;
    struct error error;
    if (file->fd >= 0 && was_deleted(file))
        close_file(file);
    if (file->fd < 0 && !open_file(file, &error)) {
        delivery_fail(delivery, error.text);
        return;
    }
    struct batch batch =
        batch_after(delivery->context->store, delivery->place.position, STYLE_JSON);
    bool appended = batch.ends.count || delivery_backlog(delivery) == 0
                        ? append(file, &batch, &error)
                        : FAIL(&error, "it cannot be read from the database");
    batch_clear(&batch);
    if (!appended || delivery_backlog(delivery) == 0 || file->unsynced_batches >= BATCHES_PER_SYNC)
        sync_position(file);
    if (appended)
        delivery_go_on(delivery);
    else
        delivery_fail(delivery, error.text);
}

void events_file_reopen(struct delivery *delivery)
{
    struct events_file *file = (struct events_file *)delivery;
    struct error error;
    close_file(file);
    if (!open_file(file, &error))
        context_log(delivery->context, LEVEL_WARNING, "cannot reopen %s", error.text);
    delivery_retry(delivery);
}

static void settle(struct delivery *delivery)
{
    sync_position((struct events_file *)delivery);
}

static void destroy(struct delivery *delivery)
{
    struct events_file *file = (struct events_file *)delivery;
    if (file->fd >= 0)
        close(file->fd);
    free(file->folder);
    free(file->path);
    free(file->key);
    free(file->inode_key);
    free(file);
}

/* However the path is spelt, it names the same position. */
static char *real_folder_of(const char *path, struct error *error)
{
    char *copy = xstrdup(path);
    char *folder = realpath(dirname(copy), NULL);
    if (!folder)
        error_set(error, "--events-file: %s: %s", path, strerror(errno));
    free(copy);
    return folder;
}

struct delivery *events_file_create(const struct context *context, const char *given,
                                    struct error *error)
{
    static const struct delivery_kind kind = {send_batch, settle, destroy};
    const char *slash = strrchr(given, '/');
    char *folder = real_folder_of(given, error);
    if (!folder)
        return NULL;

    struct events_file *file = xcalloc(1, sizeof *file);
    file->folder = folder;
    file->path = xformat("%s/%s", folder, slash ? slash + 1 : given);
    const struct hash path_hash = sha256(span_of_text(file->path));
    file->key = xformat("events_file/%.16s", hash_show(&path_hash).text);
    file->inode_key = xformat("delivery/%s/inode", file->key);
    delivery_init(&file->delivery, &kind, context, "events_file", file->key, 0);
    if (open_file(file, error))
        return &file->delivery;
    error_prefix(error, "--events-file");
    delivery_destroy(&file->delivery);
    return NULL;
}
