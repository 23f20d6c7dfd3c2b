#include "spv/deliver/signature.h"

#include "spv/base/show.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <stdio.h>

enum { MAX_SECRET_TEXT = 1024 };

static bool take_prefix(struct span *text, const char *prefix)
{
    const size_t size = strlen(prefix);
    if (text->size < size || memcmp(text->data, prefix, size) != 0)
        return false;
    *text = span_of(text->data + size, text->size - size);
    return true;
}

static bool is_base64(struct span digits)
{
    for (size_t i = 0; i < digits.size; i++)
        if (!isalnum(digits.data[i]) && digits.data[i] != '+' && digits.data[i] != '/')
            return false;
    return digits.size > 0 && digits.size % 4 != 1;
}

bool secret_parse(struct span text, struct buf *key, struct error *error)
{
    if (text.size > MAX_SECRET_TEXT)
        return FAIL(error, "it is too long for a secret: the limit is %d bytes", MAX_SECRET_TEXT);
    take_prefix(&text, "\xef\xbb\xbf");
    /* base64(1) breaks a long secret into lines. */
    uint8_t packed[MAX_SECRET_TEXT];
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++)
        if (!isspace(text.data[i]))
            packed[size++] = text.data[i];
    while (size && packed[size - 1] == '=')
        size--;
    text = span_of(packed, size);
    if (!take_prefix(&text, "whsec_") || !is_base64(text))
        return FAIL(error, "it must hold whsec_ and then base64, as written by: "
                           "echo \"whsec_$(head -c 32 /dev/urandom | base64)\"");

    uint8_t padded[MAX_SECRET_TEXT], bytes[MAX_SECRET_TEXT];
    memset(padded, '=', sizeof padded);
    memcpy(padded, text.data, text.size);
    EVP_DecodeBlock(bytes, padded, (int)(text.size + 3) / 4 * 4);
    buf_put(key, bytes, text.size * 3 / 4);
    return true;
}

bool secret_load(const char *path, struct buf *key, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return FAIL(error, "%s: %s",
                    strncmp(path, "whsec_", 6) ? path : "give a file, not the secret",
                    strerror(errno));
    uint8_t text[MAX_SECRET_TEXT + 1];
    size_t size = fread(text, 1, sizeof text, file);
    bool loaded = ferror(file) ? FAIL(error, "%s", strerror(errno))
                               : secret_parse(span_of(text, size), key, error);
    fclose(file);
    if (!loaded)
        error_prefix(error, "%s", path);
    return loaded;
}

struct signature signature_of(struct span key, const char *id, int64_t timestamp, const char *body)
{
    struct buf content = {0};
    text_put(&content, "%s.%" PRId64 ".%s", id, timestamp, body);
    uint8_t mac[SHA256_DIGEST_LENGTH];
    HMAC(EVP_sha256(), key.data, (int)key.size, content.data, content.size, mac, NULL);
    buf_clear(&content);

    struct signature signature = {"v1,"};
    EVP_EncodeBlock((uint8_t *)signature.text + strlen("v1,"), mac, sizeof mac);
    return signature;
}
