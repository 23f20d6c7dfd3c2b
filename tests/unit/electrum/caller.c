#include "caller.h"

#include "spv/address/address.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct desk desk;
struct counter *counter;
struct session *session;
int64_t now_ms;
enum session_state state;

static void open_counter(void)
{
    counter = counter_create(desk.engine, (struct sip_key){1, 2});
    session = session_create(counter);
}

static void close_counter(void)
{
    session_destroy(session);
    counter_destroy(counter);
}

static void set_up(void)
{
    now_ms = 1000;
    desk_open(&desk, ":memory:");
    desk_watch(&desk, DESK_WALLET, NULL);
    open_counter();
    mine(NULL, 0);
}

static void tear_down(void)
{
    close_counter();
    desk_close(&desk);
}

TCase *new_session_case(Suite *suite, const char *name)
{
    TCase *tests = new_case(suite, name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    return tests;
}

void reconnect(void)
{
    session_destroy(session);
    session = session_create(counter);
}

void restart(void)
{
    close_counter();
    desk_crash(&desk);
    open_counter();
    counter_follow(counter, NULL);
}

void settle(void)
{
    desk_catch_up(&desk);
    counter_follow(counter, NULL);
}

void mine(const struct tx *txs, size_t count)
{
    desk_mine(&desk, txs, count, DESK_START + chain_height(&desk.engine->chain));
    settle();
}

static const char *keep(char *text, char old, char new)
{
    for (char *at = text; (at = strchr(at, old));)
        *at++ = new;
    ARRAY_PUSH(&desk.kept, text);
    return text;
}

const char *format(const char *text, ...)
{
    va_list arguments;
    va_start(arguments, text);
    char *made;
    ck_assert_int_ge(vasprintf(&made, text, arguments), 0);
    va_end(arguments);
    return keep(made, '"', '\'');
}

const char *exchange(const char *bytes)
{
    struct buf out = {0};
    session_take(session, span_of_text(keep(xstrdup(bytes), '\'', '"')));
    while ((state = session_step(session, now_ms, &out)) <= SESSION_WAITING)
        now_ms += state == SESSION_WAITING ? 100 : 0;
    buf_put_u8(&out, 0);
    return keep((char *)out.data, '"', '\'');
}

const char *call(const char *method, const char *params, ...)
{
    va_list arguments;
    va_start(arguments, params);
    char given[1024];
    vsnprintf(given, sizeof given, params, arguments);
    va_end(arguments);
    const char *lines = exchange(format("{'id':7,'method':'%s','params':[%s]}\n", method, given));
    const char *answer = strstr(lines, "'id':7,");
    ck_assert_msg(answer, "no answer in %s", lines);
    answer += strlen("'id':7,");
    const char *end = strchr(answer, '\n') - 1, *value = strchr(answer, ':') + 1;
    if (*(answer + 1) == 'r')
        return format("%.*s", (int)(end - value), value);
    char *message;
    const long code = strtol(strchr(value, ':') + 1, &message, 10);
    message += strlen(",'message':'");
    return format("error %ld: %.*s", code, (int)(end - 2 - message), message);
}

const char *hash_of(const char *address)
{
    struct buf script = {0};
    ck_assert(
        address_read(text_of(address), network_named("regtest"), &script, &(struct error){0}));
    const struct hash hash = sha256(buf_span(&script));
    buf_clear(&script);
    return format("%s", hash_show(&hash).text);
}

const char *ask(const char *what, const char *address)
{
    return call(format("blockchain.scripthash.%s", what), "'%s'", hash_of(address));
}

const char *id_of(const struct tx *tx)
{
    return format("%s", hash_show(&tx->txid).text);
}
