/* The import of a wallet's labels. */
#include "chore.h"
#include "methods.h"
#include "spv/import/label_file.h"
#include "spv/store/notes.h"

#include <stdlib.h>

/* What is stored, and committed, in one turn of the loop. */
enum { SLICE_NOTES = 1000, SLICE_NOTE_BYTES = 1 << 20 };

struct intake {
    struct chore chore;
    uint32_t wallet;
    struct label_file file;
    bool valid;
    const struct note **order; /* in which the file's notes are stored */
    size_t stored;
    json_t *result;
};

/* Of two records for one subject, the later stays the later. */
static int by_subject(const void *left, const void *right)
{
    const struct note *a = *(const struct note *const *)left,
                      *b = *(const struct note *const *)right;
    const int order =
        memcmp(a->subject.data, b->subject.data, MIN_OF(a->subject.size, b->subject.size));
    if (order != 0)
        return order;
    if (a->subject.size != b->subject.size)
        return a->subject.size < b->subject.size ? -1 : 1;
    return a < b ? -1 : 1;
}

/* In a file's own order, each slice would rewrite most of the store's index. A short file is sorted
 * too, since notes are exported in the order in which they were stored. */
static void choose_order(struct intake *import)
{
    const size_t count = import->file.notes.count;
    import->order = xcalloc(count, sizeof(const struct note *));
    for (size_t i = 0; i < count; i++)
        import->order[i] = &import->file.notes.at[i];
    qsort(import->order, count, sizeof(const struct note *), by_subject);
}

static void parse_upload(void *argument)
{
    struct rpc_call *call = argument;
    struct intake *import = call->state;
    struct buf *upload = ((const struct caller *)call->context)->upload;
    const char *name = call_text(call, "name");
    import->valid = label_file_parse(&import->file, name ? name : "the file", buf_span(upload),
                                     call_context(call)->network, &call->error);
    buf_clear(upload);
    if (import->valid)
        choose_order(import);
}

static void free_notes(void *import)
{
    label_file_clear(&((struct intake *)import)->file);
}

static void end_import(void *state)
{
    struct intake *import = state;
    chore_finish(&import->chore);
    free_notes(import);
    free(import->order);
    json_decref(import->result);
    free(import);
}

static json_t *result_of(const struct label_file *file)
{
    json_t *remarks = json_array();
    if (file->foreign)
        json_array_append_new(remarks, json_sprintf("addresses of another network, which are kept "
                                                    "but name nothing here: %zu",
                                                    file->foreign));
    if (file->passed_over)
        json_array_append_new(remarks, json_sprintf("labels of no address, transaction or coin, "
                                                    "which were passed over: %zu",
                                                    file->passed_over));
    return json_pack("{sI so}", "imported", (json_int_t)file->notes.count, "notes", remarks);
}

static enum flow step_import(struct rpc_call *call)
{
    struct intake *import = call->state;
    if (chore_is_running(&import->chore))
        return FLOW_WAIT;
    if (!import->valid)
        return FLOW_FAILED;
    if (import->result)
        return call_return(call, json_incref(import->result));
    const size_t end = MIN_OF(import->stored + SLICE_NOTES, import->file.notes.count);
    for (size_t bytes = 0; import->stored < end && bytes < SLICE_NOTE_BYTES; import->stored++) {
        const struct note *note = import->order[import->stored];
        store_put_note(call_context(call)->store, note, import->wallet);
        bytes += strlen(note->record);
    }
    if (!call_engine(call))
        return FLOW_FAILED;
    if (import->stored == import->file.notes.count) {
        import->result = result_of(&import->file);
        chore_start(&import->chore, import->stored, free_notes, import, call_api(call)->bell);
    }
    return FLOW_MORE;
}

enum flow method_labels_file(struct rpc_call *call)
{
    uint32_t wallet = NO_WALLET;
    if (!call_wallet(call, &wallet))
        return FLOW_FAILED;
    struct intake *import = xcalloc(1, sizeof *import);
    import->wallet = wallet;
    call->state = import;
    call->end = end_import;
    call->step = step_import;
    chore_start(&import->chore, ((const struct caller *)call->context)->upload->size, parse_upload,
                call, call_api(call)->bell);
    return step_import(call);
}
