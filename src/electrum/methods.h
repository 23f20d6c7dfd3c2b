/* The protocol's methods. Each writes one JSON value as its result, or fails the call. */
#pragma once

#include "query.h"

#define HOW_TO_ADD_A_WALLET                                                                       \
    "To add a wallet, export its descriptor or master public key, never its seed, and run "       \
    "`spv-cli watch KEY` or `spv-cli watch --file EXPORT`. Electrum shows the key under Wallet, " \
    "Information; Sparrow exports under File, Export Wallet, Output Descriptor; and BlueWallet "  \
    "has Show Wallet XPUB."

typedef enum outcome method(struct query *query);

/* server_methods.c */
method serve_version, serve_features, serve_banner, serve_donation_address, serve_peers,
    serve_add_peer, serve_ping;
void session_set_protocol(struct session *session, uint32_t protocol);

/* script_methods.c */
method serve_subscribe, serve_unsubscribe, serve_history, serve_mempool, serve_balance,
    serve_unspent;
/* Has the script looked at, if the session has subscribed to it. */
void subscription_mark(struct session *session, const struct hash *hash);
/* Marks those whose news could not be told before. */
void subscriptions_resume(struct session *session);
/* Takes one that is due. If its status has changed, appends that as two elements, and is true. */
bool subscription_put_news(struct session *session, struct buf *out);

/* tx_methods.c */
method serve_tx, serve_merkle, serve_tx_at;

/* header_methods.c */
method serve_tips, serve_header, serve_headers;
bool tip_is_news(const struct session *session);
/* The session then counts as told. */
void tip_put(struct session *session, struct buf *out);

/* spending_methods.c */
method serve_broadcast, serve_package, serve_estimate, serve_relay_fee, serve_mempool_info,
    serve_histogram;

/* dispatch.c: carries out one request. Sets `*id` to the text for its answer, or empty for none. */
enum outcome query_dispatch(struct query *query, struct text request, struct text *id);
