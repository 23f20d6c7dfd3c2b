/* --webhook: a signed POST for each event. The URL may hold secrets, so no message shows it. */
#include "spv/deliver/delivery.h"
#include "spv/deliver/signature.h"
#include "transfer.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <time.h>

enum { MAX_REPLY_BYTES = 64 << 10, FOLDER_ID_BYTES = 12 };

struct webhook {
    struct delivery delivery;
    CURL *easy;
    struct transfer *transfer;
    struct buf key; /* empty without a secret */
    char *folder_id;

    char *body;
    struct curl_slist *headers;
    size_t reply_bytes;
    char detail[CURL_ERROR_SIZE];
};

/* The URL without its user and password, so that changing those keeps the backlog. Free it with
 * curl_free(). */
static char *target_of(const char *url, struct error *error)
{
    CURLU *parts = curl_url();
    char *target = NULL;
    if (strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0)
        error_set(error, "--webhook: the URL must start with http:// or https://");
    else if (curl_url_set(parts, CURLUPART_URL, url, 0) ||
             curl_url_set(parts, CURLUPART_USER, NULL, 0) ||
             curl_url_set(parts, CURLUPART_PASSWORD, NULL, 0) ||
             curl_url_get(parts, CURLUPART_URL, &target, 0))
        error_set(error, "--webhook: the URL is malformed");
    curl_url_cleanup(parts);
    return target;
}

static bool load_key(const struct service_config *config, struct buf *key, struct error *error)
{
    if (!config->webhook_secret_file || secret_load(config->webhook_secret_file, key, error))
        return true;
    error_prefix(error, "--webhook-secret-file");
    return false;
}

/* What CURLOPT_PROXY takes, in new memory. Empty keeps the environment's proxies out. */
static char *proxy_of(const struct service_config *config, struct error *error)
{
    struct endpoint proxy;
    if (!config->webhook_proxy)
        return xstrdup("");
    if (!strchr(config->webhook_proxy, '@') &&
        endpoint_parse(config->webhook_proxy, 0, &proxy, error))
        return xformat("socks5h://%s", endpoint_show(&proxy).text);
    error_set(error, "--webhook-proxy: give a SOCKS5 proxy as HOST:PORT");
    return NULL;
}

bool webhook_check(const struct service_config *config, struct error *error)
{
    if (!config->webhook)
        return !config->webhook_secret_file || FAIL(error, "--webhook-secret-file needs --webhook");
    struct buf key = {0};
    char *target = target_of(config->webhook, error);
    char *proxy = target ? proxy_of(config, error) : NULL;
    bool valid = proxy && load_key(config, &key, error);
    buf_clear(&key);
    free(proxy);
    curl_free(target);
    return valid;
}

static char *body_of(const char *json)
{
    json_t *event = json_loads(json, 0, NULL);
    json_object_del(event, "raw");
    char *body = json_dumps(event, JSON_COMPACT);
    json_decref(event);
    return body;
}

static void add_header(struct webhook *webhook, char *line)
{
    webhook->headers = curl_slist_append(webhook->headers, line);
    free(line);
}

static void forget_request(struct webhook *webhook)
{
    curl_slist_free_all(webhook->headers);
    free(webhook->body);
    webhook->headers = NULL;
    webhook->body = NULL;
}

static void send_event(struct delivery *delivery, int64_t id, const char *json)
{
    struct webhook *webhook = (struct webhook *)delivery;
    webhook->body = body_of(json);
    if (!webhook->body) {
        delivery_fail(delivery, "the stored event is damaged");
        return;
    }
    const int64_t now = time(NULL);
    char *name = xformat("%s-%" PRId64, webhook->folder_id, id);
    add_header(webhook, xstrdup("Content-Type: application/json"));
    add_header(webhook, xstrdup("Expect:"));
    add_header(webhook, xformat("webhook-id: %s", name));
    add_header(webhook, xformat("webhook-timestamp: %" PRId64, now));
    if (webhook->key.size)
        add_header(webhook,
                   xformat("webhook-signature: %s",
                           signature_of(buf_span(&webhook->key), name, now, webhook->body).text));
    free(name);

    webhook->reply_bytes = 0;
    curl_easy_setopt(webhook->easy, CURLOPT_HTTPHEADER, webhook->headers);
    curl_easy_setopt(webhook->easy, CURLOPT_POSTFIELDS, webhook->body);
    transfer_start(webhook->transfer);
}

static size_t discard_reply(const char *bytes, size_t size, size_t count, void *argument)
{
    (void)bytes;
    struct webhook *webhook = argument;
    webhook->reply_bytes += size * count;
    return webhook->reply_bytes <= MAX_REPLY_BYTES ? size * count : 0;
}

static void on_done(void *argument, CURLcode result)
{
    struct webhook *webhook = argument;
    forget_request(webhook);
    long status = 0;
    curl_easy_getinfo(webhook->easy, CURLINFO_RESPONSE_CODE, &status);
    const bool answered = result == CURLE_OK || webhook->reply_bytes > MAX_REPLY_BYTES;
    if (answered && status / 100 == 2) {
        delivery_succeed(&webhook->delivery);
        return;
    }
    struct error reason;
    if (answered)
        error_set(&reason, "HTTP status %ld%s", status,
                  status / 100 == 3 ? " (redirects are not followed)" : "");
    else if (result == CURLE_PEER_FAILED_VERIFICATION)
        error_set(&reason, "%s", webhook->detail);
    else
        error_set(&reason, "%s", curl_easy_strerror(result));
    delivery_fail(&webhook->delivery, reason.text);
}

static void cancel(struct delivery *delivery)
{
    struct webhook *webhook = (struct webhook *)delivery;
    transfer_cancel(webhook->transfer);
    forget_request(webhook);
}

static void destroy(struct delivery *delivery)
{
    struct webhook *webhook = (struct webhook *)delivery;
    transfer_destroy(webhook->transfer);
    curl_easy_cleanup(webhook->easy);
    curl_global_cleanup();
    buf_clear(&webhook->key);
    free(webhook->folder_id);
    free(webhook);
}

static char *folder_id_of(struct store *store)
{
    struct buf stored = {0};
    if (store_get_bytes(store, "webhook_folder_id", &stored)) {
        buf_put_u8(&stored, 0);
        return (char *)stored.data;
    }
    char *id = random_hex(FOLDER_ID_BYTES);
    store_put_bytes(store, "webhook_folder_id", span_of(id, strlen(id)));
    return id;
}

static void configure(struct webhook *webhook, const char *url, const char *proxy)
{
    CURL *easy = webhook->easy;
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_PROXY, proxy);
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "spvd/" PACKAGE_VERSION);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT, (long)ATTEMPT_TIMEOUT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, webhook->detail);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard_reply);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, webhook);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, webhook);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Otherwise giving up on a name look-up waits for it, on the loop. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
    const char *authorities = getenv("SSL_CERT_FILE");
    if (authorities && authorities[0])
        curl_easy_setopt(easy, CURLOPT_CAINFO, authorities);
}

struct delivery *webhook_create(const struct context *context, struct error *error)
{
    static const struct delivery_kind kind = {
        .name = "webhook", .send_event = send_event, .cancel = cancel, .destroy = destroy};
    const struct service_config *config = &context->config;
    struct webhook *webhook = NULL;
    struct buf key = {0};
    char *target = target_of(config->webhook, error);
    char *proxy = target ? proxy_of(config, error) : NULL;
    if (proxy && load_key(config, &key, error)) {
        curl_global_init(CURL_GLOBAL_DEFAULT);
        webhook = xcalloc(1, sizeof *webhook);
        delivery_init(&webhook->delivery, &kind, context, target);
        webhook->key = key;
        webhook->folder_id = folder_id_of(context->store);
        webhook->easy = curl_easy_init();
        webhook->transfer = transfer_create(context->loop, webhook->easy, on_done, webhook);
        configure(webhook, config->webhook, proxy);
    }
    free(proxy);
    curl_free(target);
    return webhook ? &webhook->delivery : NULL;
}
