/* The books and the invoices of a large shop, on disk and without peers.
 * Usage: bench-shop [COUNT], for COUNT (100,000) transactions and as many invoices. */
#include "support/bench_answer.h"
#include "support/desk.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { BLOCK_TXS = 100, TURNS = 31, DAY = 86400 };

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Most of the time that is not the CPU's goes to one sync of the disk. */
struct turns {
    double wall[TURNS], cpu[TURNS];
};

/* Call it before and after each turn. */
static void clock_turn(struct turns *turns, size_t turn)
{
    turns->wall[turn] = now_ms(CLOCK_MONOTONIC) - turns->wall[turn];
    turns->cpu[turn] = now_ms(CLOCK_PROCESS_CPUTIME_ID) - turns->cpu[turn];
}

static void print_medians(const char *what, struct turns *turns)
{
    qsort(turns->wall, TURNS, sizeof(double), compare_times);
    qsort(turns->cpu, TURNS, sizeof(double), compare_times);
    printf("%-34s %8.2f ms, of which CPU  %5.2f ms\n", what, turns->wall[TURNS / 2],
           turns->cpu[TURNS / 2]);
}

/* A block that pays the change branch, so that the work is the same with invoices and without. */
static void time_blocks(struct desk *desk, const char *what)
{
    struct turns turns = {0};
    for (size_t turn = 0; turn < TURNS; turn++) {
        struct tx txs[] = {desk_pay(desk, desk_coin(desk), desk_address(desk, 1, 0), 1000)};
        clock_turn(&turns, turn);
        desk_mine(desk, txs, COUNT_OF(txs), desk->now);
        desk_catch_up(desk);
        clock_turn(&turns, turn);
    }
    print_medians(what, &turns);
}

static struct invoice_request request_for(char order[32], uint32_t number)
{
    snprintf(order, 32, "order-%u", number);
    return (struct invoice_request){.order = order,
                                    .label = number % 2 ? "Two mugs" : "Green tea",
                                    .is_invoice = true,
                                    .sats = 1000,
                                    .expires_in = MAX_INVOICE_SECONDS};
}

/* The last few are made as a shop makes them, each with its own commit. */
static void make_invoices(struct desk *desk, uint32_t count)
{
    struct refusal refusal;
    struct supply supply;
    char order[32];
    struct turns turns = {0};
    if (!supply_choose(&desk->engine->list, &(struct invoice_request){0}, &supply, &refusal))
        abort();
    for (uint32_t i = 0; i < count; i++) {
        struct invoice_request request = request_for(order, i);
        struct invoice_id id;
        rng_fill(&desk->engine->env.rng, &id, sizeof id);
        free(till_reserve(&desk->engine->till, &request, supply, &id, &refusal));
    }
    desk_commit(desk);
    for (uint32_t turn = 0; turn < TURNS; turn++) {
        struct invoice_request request = request_for(order, count + turn);
        clock_turn(&turns, turn);
        json_t *invoice = engine_reserve(desk->engine, &request, &refusal);
        clock_turn(&turns, turn);
        if (!invoice)
            abort();
        json_decref(invoice);
    }
    print_medians("making an invoice", &turns);
}

/* Of each three transactions, two pay an invoice and one spends the second's coin. */
static void trade(struct desk *desk, uint32_t count)
{
    struct tx txs[BLOCK_TXS];
    for (uint32_t i = 0, invoice = 0; i < count; i++) {
        uint32_t at = i % BLOCK_TXS;
        txs[at] = at % 3 == 2
                      ? desk_pay(desk, outpoint_of(&txs[at - 1].txid, 0), NULL, 900)
                      : desk_pay(desk, desk_coin(desk), desk_address(desk, 0, invoice++), 1000);
        if (at + 1 < BLOCK_TXS)
            continue;
        desk_wait(desk, 600);
        desk_mine(desk, txs, BLOCK_TXS, desk->now);
    }
    desk_catch_up(desk);
}

static void time_books(struct desk *desk)
{
    const char *address = desk_address(desk, 0, 6);
    const struct account_query page = {.limit = 50, .newest_first = true};
    const struct question questions[] = {
        {"balance", books_balance, {0}},
        {"balance of a common label", books_balance, {.label = "Two mugs"}},
        {"coins", books_coins, {0}},
        {"coins of one address", books_coins, {.item = desk_item(desk, address, NULL)}},
        {"history", books_history, {0}},
        {"history, the newest 50", books_history, page},
        {"history, the oldest day", books_history, {.to = DESK_START + DAY / 24, .limit = 50}},
        {"search for an address", books_history, {.search = address, .limit = 50}},
        {"search for an order", books_history, {.search = "order-7777", .limit = 50}},
        {"search for a txid's start", books_history, {.search = "0123abcd", .limit = 50}},
        {"chart", books_chart, {0}},
        {"labels", books_labels, {0}},
    };
    struct error error;
    time_questions(engine_books(desk->engine), questions, COUNT_OF(questions));
    time_answer("invoices", engine_invoices(desk->engine, &(struct invoice_query){0}, &error));
    time_answer("invoices, the newest 50 settled",
                engine_invoices(desk->engine,
                                &(struct invoice_query){.state = "settled", .limit = 50}, &error));
}

int main(int argc, char **argv)
{
    uint32_t count = argc > 1 ? (uint32_t)strtoul(argv[1], NULL, 10) : 100000;
    char folder[] = "/tmp/spvd-bench-XXXXXX";
    if (count < BLOCK_TXS || !mkdtemp(folder))
        return 2;
    char *path = xformat("%s/spvd.db", folder);
    struct desk desk;
    desk_open(&desk, path);
    desk_watch(&desk, DESK_WALLET, NULL);
    time_blocks(&desk, "a block, with no invoice");
    printf("with %u invoices:\n", count);
    make_invoices(&desk, count);
    time_blocks(&desk, "a block");
    trade(&desk, count);
    printf("and as many transactions:\n");
    time_books(&desk);
    desk_close(&desk);
    bool removed = unlink(path) == 0 && rmdir(folder) == 0;
    free(path);
    return !removed;
}
