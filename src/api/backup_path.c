/* A copy of the database: made in a file that has no name, and then sent. A slow client therefore
 * keeps no old state of the database alive, and a crash leaves nothing behind. */
#include "handlers.h"
#include "spv/base/show.h"
#include "spv/store/backup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct backup_stream {
    struct backup *backup; /* NULL once the file is whole */
    int file;
};

static enum flow copy_some(struct backup_stream *stream, struct http_reply *reply)
{
    struct error error;
    const enum backup_state state = backup_step(stream->backup, &error);
    if (state == BACKUP_FAILED) {
        http_reply_text(reply, STATUS_SERVER_ERROR, "%s", error.text);
        return FLOW_DONE;
    }
    if (state == BACKUP_DONE) {
        backup_end(stream->backup);
        stream->backup = NULL;
    }
    return FLOW_MORE;
}

static enum flow next_backup(void *state, struct http_reply *reply)
{
    struct backup_stream *stream = state;
    if (stream->backup)
        return copy_some(stream, reply);
    const ssize_t size = read(stream->file, buf_extend(&reply->body, SLICE_BYTES), SLICE_BYTES);
    if (size < 0)
        return FLOW_FAILED;
    reply->body.size -= SLICE_BYTES - (size_t)size;
    /* Freeing a large file all at once, on closing it, would hold up the loop. */
    const off_t sent = lseek(stream->file, 0, SEEK_CUR);
    fallocate(stream->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, sent - size, size);
    return size ? FLOW_MORE : FLOW_DONE;
}

static void end_backup(void *state)
{
    struct backup_stream *stream = state;
    backup_end(stream->backup);
    close(stream->file);
    free(stream);
}

static bool begin_backup(const struct api_context *api, struct backup_stream *stream,
                         struct error *error)
{
    if (!engine_commit(context_engine(api->context)))
        return FAIL(error, "%s", store_failure(api->context->store));
    char *path = xformat("%s/backup.part", api->config->folder);
    stream->backup = backup_begin(api->context->store, path, error);
    stream->file = stream->backup ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (stream->backup && stream->file < 0) {
        error_set(error, "%s: %s", path, strerror(errno));
        backup_end(stream->backup);
    }
    unlink(path);
    free(path);
    return stream->file >= 0;
}

void serve_backup(const struct caller *caller, struct http_request *request,
                  struct http_reply *reply)
{
    (void)request;
    struct backup_stream stream;
    struct error error;
    if (!begin_backup(caller->api, &stream, &error)) {
        http_reply_text(reply, STATUS_SERVER_ERROR, "%s", error.text);
        return;
    }
    reply->status = STATUS_OK;
    reply->type = "application/vnd.sqlite3";
    text_put(&reply->headers, "Content-Disposition: attachment; filename=\"spvd-%s.backup\"\r\n",
             caller->api->context->network->name);
    reply->stream = (struct http_stream){next_backup, end_backup, xmemdup(&stream, sizeof stream)};
}
