/* QR codes, each inside its quiet zone. Both functions append nothing, and fail, if the text is
 * empty or too long for a code. */
#pragma once

#include "spv/base/bytes.h"

/* An <svg> element, black on white, that scales to its box. */
bool qr_put_svg(struct buf *out, const char *text);
/* Lines of UTF-8 half blocks. They set their own colours, so a dark terminal does not invert them.
 */
bool qr_put_terminal(struct buf *out, const char *text);
