#include "spv/base/hex.h"

#include "spv/base/alloc.h"

void hex_write(struct span bytes, char *out)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < bytes.size; i++) {
        *out++ = digits[bytes.data[i] >> 4];
        *out++ = digits[bytes.data[i] & 15];
    }
    *out = '\0';
}

char *hex_string(struct span bytes)
{
    char *text = xmalloc(2 * bytes.size + 1);
    hex_write(bytes, text);
    return text;
}

int hex_digit_value(char digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    int letter = digit | 0x20;
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

bool hex_read(const char *text, size_t length, struct buf *out)
{
    if (length % 2)
        return false;
    uint8_t *bytes = buf_extend(out, length / 2);
    for (size_t i = 0; i < length / 2; i++) {
        int high = hex_digit_value(text[2 * i]);
        int low = hex_digit_value(text[2 * i + 1]);
        if (high < 0 || low < 0) {
            out->size -= length / 2;
            return false;
        }
        bytes[i] = (uint8_t)(high << 4 | low);
    }
    return true;
}
