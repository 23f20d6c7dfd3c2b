/* Miniscript's wrappers and combinators: BIP379. Open fragments wait on a stack in the heap. */
#include "miniscript_leaf.h"
#include "spv/bitcoin/templates.h"

#include <stdlib.h>

enum { MAX_NESTING = 2000, MAX_WITNESS_SCRIPT_BYTES = 3600 };

/* The lists of opcodes below end at the first zero, so OP_0 needs another name there. */
enum { PUSH_0 = 0x100, MOST_OPCODES = 3 };

struct fragment {
    const char *name; /* a wrapper's is its letter */
    struct type (*type)(const struct type *arguments);
    uint32_t arity; /* 0 for any */
    /* Before the first argument, after it if there is a second, and after the last. */
    uint16_t before[MOST_OPCODES], between[MOST_OPCODES], after[MOST_OPCODES];
};

static const struct fragment WRAPPERS[] = {
    {"a", NULL, 1, .before = {OP_TOALTSTACK}, .after = {OP_FROMALTSTACK}},
    {"s", NULL, 1, .before = {OP_SWAP}},
    {"c", NULL, 1, .after = {OP_CHECKSIG}},
    {"t", NULL, 1, .after = {OP_1}},
    {"d", NULL, 1, .before = {OP_DUP, OP_IF}, .after = {OP_ENDIF}},
    {"v", NULL, 1, .after = {OP_VERIFY}},
    {"j", NULL, 1, .before = {OP_SIZE, OP_0NOTEQUAL, OP_IF}, .after = {OP_ENDIF}},
    {"n", NULL, 1, .after = {OP_0NOTEQUAL}},
    {"l", NULL, 1, .before = {OP_IF, PUSH_0, OP_ELSE}, .after = {OP_ENDIF}},
    {"u", NULL, 1, .before = {OP_IF}, .after = {OP_ELSE, PUSH_0, OP_ENDIF}},
};

static const struct fragment COMBINATORS[] = {
    {"andor(", type_of_andor, 3, .between = {OP_NOTIF}, .after = {OP_ENDIF}},
    {"and_n(", type_of_and_n, 2, .between = {OP_NOTIF, PUSH_0, OP_ELSE}, .after = {OP_ENDIF}},
    {"and_v(", type_of_and_v, 2, .after = {0}},
    {"and_b(", type_of_and_b, 2, .after = {OP_BOOLAND}},
    {"or_b(", type_of_or_b, 2, .after = {OP_BOOLOR}},
    {"or_c(", type_of_or_c, 2, .between = {OP_NOTIF}, .after = {OP_ENDIF}},
    {"or_d(", type_of_or_d, 2, .between = {OP_IFDUP, OP_NOTIF}, .after = {OP_ENDIF}},
    {"or_i(", type_of_or_i, 2, .before = {OP_IF}, .between = {OP_ELSE}, .after = {OP_ENDIF}},
    {"thresh(", NULL, 0, .after = {OP_EQUAL}},
};

struct frame {
    const struct fragment *fragment;
    uint32_t count; /* of arguments read */
    struct type arguments[3];
    size_t starts[3]; /* the first step of each */
    struct threshold threshold;
};

struct nest {
    struct parser *parser;
    ARRAY_OF(struct frame) frames;
};

static void emit_opcodes(struct parser *parser, const uint16_t opcodes[MOST_OPCODES])
{
    for (size_t i = 0; i < MOST_OPCODES && opcodes[i]; i++)
        emit_byte(parser, (uint8_t)opcodes[i]);
}

static bool open_frame(struct nest *nest, const struct fragment *fragment)
{
    struct parser *parser = nest->parser;
    struct frame frame = {.fragment = fragment};
    if (nest->frames.count == MAX_NESTING)
        return FAIL(parser->error, "miniscript is nested deeper than the limit of %d", MAX_NESTING);
    if (fragment->arity == 0 &&
        !(parser_number(parser, "a threshold", &frame.threshold.k) && parser_expect(parser, ",")))
        return false;
    emit_opcodes(parser, fragment->before);
    ARRAY_PUSH(&nest->frames, frame);
    return true;
}

static bool open_wrappers(struct nest *nest)
{
    struct parser *parser = nest->parser;
    struct text letters = parser_peek_name(parser);
    if (letters.size == 0 || !text_starts(text_from(parser->rest, letters.size), ":"))
        return true;
    for (size_t n = 0; n < letters.size; n++) {
        size_t i = 0;
        while (i < COUNT_OF(WRAPPERS) && !parser_accept(parser, WRAPPERS[i].name))
            i++;
        if (i == COUNT_OF(WRAPPERS))
            return FAIL(parser->error, "unknown miniscript wrapper %c:", letters.at[n]);
        if (!open_frame(nest, &WRAPPERS[i]))
            return false;
    }
    return parser_expect(parser, ":");
}

/* Opens fragments down to the next leaf, and reads that. */
static bool descend(struct nest *nest, struct type *type)
{
    while (open_wrappers(nest)) {
        size_t i = 0;
        while (i < COUNT_OF(COMBINATORS) && !parser_accept(nest->parser, COMBINATORS[i].name))
            i++;
        if (i == COUNT_OF(COMBINATORS))
            return parse_miniscript_leaf(nest->parser, type);
        if (!open_frame(nest, &COMBINATORS[i]))
            break;
    }
    return false;
}

static bool close_wrapper(struct parser *parser, const struct fragment *wrapper, struct type *type)
{
    *type = type_of_wrapper(wrapper->name[0], *type, parser->scope == SCOPE_TAPSCRIPT);
    if (type->basic == TYPE_NONE)
        return FAIL(parser->error,
                    "invalid miniscript: the wrapper %s: does not fit the type of "
                    "what it wraps",
                    wrapper->name);
    uint32_t *last = &parser->descriptor->steps.at[parser->descriptor->steps.count - 1].value;
    bool has_verify_form = *last == OP_EQUAL || *last == OP_NUMEQUAL || *last == OP_CHECKSIG ||
                           *last == OP_CHECKMULTISIG;
    if (wrapper->name[0] == 'v' && has_verify_form)
        ++*last;
    else
        emit_opcodes(parser, wrapper->after);
    return true;
}

static void reverse(struct step *steps, size_t start, size_t end)
{
    for (; start + 1 < end; start++, end--) {
        struct step step = steps[start];
        steps[start] = steps[end - 1];
        steps[end - 1] = step;
    }
}

/* andor(X,Y,Z) is X NOTIF Z ELSE Y ENDIF: turns the steps Y Z into Z ELSE Y. */
static void swap_andor_branches(struct parser *parser, const struct frame *frame)
{
    emit_byte(parser, OP_ELSE);
    struct step *steps = parser->descriptor->steps.at;
    size_t end = parser->descriptor->steps.count;
    reverse(steps, frame->starts[1], frame->starts[2]);
    reverse(steps, frame->starts[2], end);
    reverse(steps, frame->starts[1], end);
}

static bool close_combinator(struct parser *parser, const struct frame *frame, struct type *type)
{
    const struct fragment *fragment = frame->fragment;
    if (!parser_expect(parser, ")"))
        return false;
    if (fragment->arity == 0) {
        if (frame->threshold.k > frame->count)
            return FAIL(parser->error, "the threshold of thresh() is above its number of parts");
        emit_number(parser, frame->threshold.k);
    }
    if (fragment->arity == 3)
        swap_andor_branches(parser, frame);
    emit_opcodes(parser, fragment->after);
    *type =
        fragment->arity ? fragment->type(frame->arguments) : type_of_threshold(&frame->threshold);
    return type->basic != TYPE_NONE ||
           FAIL(parser->error, "invalid miniscript: an argument of %s) has the wrong type",
                fragment->name);
}

/* True if the combinator wants another argument. */
static bool add_argument(struct parser *parser, struct frame *frame, struct type type)
{
    if (frame->fragment->arity == 0) {
        threshold_add(&frame->threshold, type);
        if (frame->count++ > 0)
            emit_byte(parser, OP_ADD);
        return text_starts(parser->rest, ",");
    }
    frame->arguments[frame->count++] = type;
    if (frame->count == frame->fragment->arity)
        return false;
    if (frame->count == 1)
        emit_opcodes(parser, frame->fragment->between);
    frame->starts[frame->count] = parser->descriptor->steps.count;
    return true;
}

/* Closes the fragments that an expression of this type completes. */
static bool ascend(struct nest *nest, struct type *type)
{
    for (; nest->frames.count; nest->frames.count--) {
        struct frame *frame = &nest->frames.at[nest->frames.count - 1];
        bool wrapper = frame->fragment->arity == 1;
        if (!wrapper && add_argument(nest->parser, frame, *type))
            return parser_expect(nest->parser, ",");
        if (wrapper ? !close_wrapper(nest->parser, frame->fragment, type)
                    : !close_combinator(nest->parser, frame, type))
            return false;
    }
    return true;
}

/* No wallet makes a script that fails these, so it is a mistake to watch one. */
static bool check_sanity(struct type type, struct error *error)
{
    if (type.basic != TYPE_B)
        return FAIL(error, "invalid miniscript: the whole expression must be of type B");
    if (type.unsatisfiable)
        return FAIL(error, "unsafe miniscript: nothing can satisfy it");
    if (!type.s)
        return FAIL(error, "unsafe miniscript: it can be spent without a signature");
    if (type.malleable)
        return FAIL(error, "unsafe miniscript: its witnesses are malleable");
    if (type.locks_clash)
        return FAIL(error, "unsafe miniscript: one path has time locks in both blocks and seconds");
    return true;
}

bool parse_miniscript(struct parser *parser)
{
    struct nest nest = {.parser = parser};
    struct type type = {0};
    size_t first_key = parser->descriptor->keys.count;
    bool only_multisig = text_starts(parser->rest, "multi");
    bool parsed;
    do
        parsed = descend(&nest, &type) && ascend(&nest, &type);
    while (parsed && nest.frames.count);
    free(nest.frames.at);
    if (!parsed || !check_sanity(type, parser->error))
        return false;
    if (parser->scope == SCOPE_WSH && emitted_size(parser, 0) > MAX_WITNESS_SCRIPT_BYTES)
        return FAIL(parser->error, "the script in wsh() is longer than the limit of %d bytes",
                    MAX_WITNESS_SCRIPT_BYTES);
    return only_multisig || parser_keys_differ(parser, first_key) ||
           FAIL(parser->error, "unsafe miniscript: it uses a key twice");
}
