#include "formats.h"
#include "spv/address/address.h"
#include "spv/descriptor/descriptor.h"
#include "spv/import/secret.h"

bool import_add(struct import *import, struct entry entry)
{
    import->entries++;
    return item_list_add_entry(import->list, entry, import->network, import->error);
}

bool import_next_line(struct import *import, struct text *rest, struct text *line)
{
    while (rest->size) {
        import->line++;
        *line = text_trim(text_cut_line(rest));
        if (line->size && line->at[0] != '#')
            return true;
    }
    return false;
}

static bool starts_with(struct import *import, struct descriptor *descriptor, struct text address)
{
    struct buf claimed = {0};
    struct buf derived = {0};
    bool same =
        address_read(address, import->network, &claimed, import->error) &&
        ((descriptor_script(descriptor, 0, 0, &derived) &&
          span_equal(buf_span(&claimed), buf_span(&derived))) ||
         FAIL(import->error,
              "it does not match the descriptor, so the file is damaged or was tampered with"));
    if (!same)
        error_prefix(import->error, "first address %s", text_echo(address).text);
    buf_clear(&claimed);
    buf_clear(&derived);
    return same;
}

bool import_check_first_address(struct import *import, struct text text, struct text address)
{
    struct buf normal = {0};
    struct descriptor *descriptor = descriptor_read(text, import->network, &normal, import->error);
    bool checked = descriptor && starts_with(import, descriptor, address);
    descriptor_destroy(descriptor);
    buf_clear(&normal);
    return checked;
}
