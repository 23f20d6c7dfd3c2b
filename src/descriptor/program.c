#include "program.h"

#include "spv/bitcoin/script.h"
#include "spv/bitcoin/templates.h"
#include "taproot.h"

#include <stdlib.h>

/* "wpkh", or with the last step of its path, "wpkh/1". */
static char *name_branch(const struct descriptor *descriptor, uint32_t branch)
{
    const char *form = descriptor->forms[branch / descriptor->path_count].name;
    for (size_t i = 0; i < descriptor->keys.count; i++) {
        const struct key *key = &descriptor->keys.at[i];
        if (key->choices.count)
            return xformat("%s/%u", form, key->choices.at[branch % descriptor->path_count]);
        if (descriptor->path_count == 1 && key->ranged && key->steps.count)
            return xformat("%s/%u", form, key->steps.at[key->steps.count - 1]);
    }
    return xstrdup(form);
}

void descriptor_finish(struct descriptor *descriptor)
{
    uint32_t count = descriptor_branch_count(descriptor);
    for (size_t i = 0; i < descriptor->keys.count; i++)
        descriptor->ranged |= descriptor->keys.at[i].ranged;
    descriptor->derived = xcalloc(descriptor->keys.count, sizeof *descriptor->derived);
    descriptor->branch_names = xcalloc(count, sizeof *descriptor->branch_names);
    for (uint32_t branch = 0; branch < count; branch++)
        descriptor->branch_names[branch] = name_branch(descriptor, branch);
}

void descriptor_destroy(struct descriptor *descriptor)
{
    if (!descriptor)
        return;
    for (size_t i = 0; i < descriptor->keys.count; i++)
        key_clear(&descriptor->keys.at[i]);
    for (uint32_t i = 0; descriptor->branch_names && i < descriptor_branch_count(descriptor); i++)
        free(descriptor->branch_names[i]);
    free(descriptor->branch_names);
    free(descriptor->keys.at);
    free(descriptor->steps.at);
    free(descriptor->derived);
    buf_clear(&descriptor->script);
    free(descriptor);
}

bool descriptor_is_ranged(const struct descriptor *descriptor)
{
    return descriptor->ranged;
}

uint32_t descriptor_branch_count(const struct descriptor *descriptor)
{
    return descriptor->form_count * descriptor->path_count;
}

const char *descriptor_branch_name(const struct descriptor *descriptor, uint32_t branch)
{
    return descriptor->branch_names[branch];
}

static const struct step *first_step(const struct descriptor *descriptor, uint32_t form)
{
    return descriptor->steps.at + (form ? descriptor->forms[form - 1].end : 0);
}

struct hash descriptor_branch_id(const struct descriptor *descriptor, uint32_t branch)
{
    uint32_t form = branch / descriptor->path_count;
    struct buf bytes = {0};
    buf_put_compact(&bytes, descriptor->keys.count);
    for (size_t i = 0; i < descriptor->keys.count; i++)
        key_put_identity(&descriptor->keys.at[i], branch % descriptor->path_count, &bytes);
    const struct step *end = first_step(descriptor, form + 1);
    for (const struct step *step = first_step(descriptor, form); step < end; step++) {
        buf_put_u8(&bytes, (uint8_t)step->kind);
        buf_put_compact(&bytes, step->value);
    }
    struct hash id = sha256(buf_span(&bytes));
    buf_clear(&bytes);
    return id;
}

/* Keys of different sizes already differ in their first byte. */
static int compare_keys(const void *left, const void *right)
{
    const struct derived_key *a = left;
    const struct derived_key *b = right;
    return memcmp(a->b, b->b, MIN_OF(a->size, b->size));
}

static void push_key(struct buf *script, const struct derived_key *key, bool hashed)
{
    uint8_t hash[HASH160_SIZE];
    struct span bytes = span_of(key->b, key->size);
    if (hashed)
        hash160(bytes, hash);
    script_put_push(script, hashed ? span_of(hash, sizeof hash) : bytes);
}

static void wrap_in_sh(struct buf *script)
{
    uint8_t hash[HASH160_SIZE];
    hash160(buf_span(script), hash);
    script->size = 0;
    put_p2sh(script, hash);
}

static void wrap_in_wsh(struct buf *script)
{
    struct hash hash = sha256(buf_span(script));
    script->size = 0;
    put_witness(script, 0, span_of(hash.b, HASH_SIZE));
}

static bool run(const struct step *step, const struct step *end, struct derived_key *keys,
                struct buf *script)
{
    struct hash nodes[MAX_TAPROOT_DEPTH + 1];
    size_t depth = 0;
    for (; step < end; step++) {
        switch (step->kind) {
        case STEP_BYTE:
            buf_put_u8(script, (uint8_t)step->value);
            break;
        case STEP_KEY:
        case STEP_KEY_HASH:
            push_key(script, &keys[step->value], step->kind == STEP_KEY_HASH);
            break;
        case STEP_SORT:
            qsort(&keys[step[1].value], step->value, sizeof *keys, compare_keys);
            break;
        case STEP_SH:
            wrap_in_sh(script);
            break;
        case STEP_WSH:
            wrap_in_wsh(script);
            break;
        case STEP_LEAF:
            nodes[depth++] = taproot_leaf(TAPSCRIPT_VERSION, buf_span(script));
            script->size = 0;
            break;
        case STEP_BRANCH:
            depth--;
            nodes[depth - 1] = taproot_branch(&nodes[depth - 1], &nodes[depth]);
            break;
        case STEP_TR:
            return taproot_put_output(script, &keys[0].point, depth ? nodes : NULL);
        }
    }
    return true;
}

bool descriptor_script(struct descriptor *descriptor, uint32_t branch, uint32_t index,
                       struct buf *script)
{
    uint32_t form = branch / descriptor->path_count;
    for (size_t i = 0; i < descriptor->keys.count; i++)
        if (!key_derive(&descriptor->keys.at[i], branch % descriptor->path_count, index,
                        &descriptor->derived[i]))
            return false;

    descriptor->script.size = 0;
    if (!run(first_step(descriptor, form), first_step(descriptor, form + 1), descriptor->derived,
             &descriptor->script))
        return false;
    buf_put(script, descriptor->script.data, descriptor->script.size);
    return true;
}

void descriptor_scripts(struct descriptor *descriptor, uint32_t branch, uint32_t first,
                        uint32_t count, script_taker *take, void *context)
{
    struct buf script = {0};
    for (uint32_t index = first; index - first < count; index++) {
        script.size = 0;
        if (descriptor_script(descriptor, branch, index, &script))
            take(context, index, buf_span(&script));
    }
    buf_clear(&script);
}
