#include "spv/store/peers.h"

#include "sql.h"

void store_ban(struct store *store, uint64_t id, int64_t now, int64_t until)
{
    SQL_WRITE(store, "DELETE FROM bans WHERE until <= ?", sql_int(now));
    SQL_WRITE(store, "REPLACE INTO bans VALUES (?, ?)", sql_int((int64_t)id), sql_int(until));
}

bool store_is_banned(struct store *store, uint64_t id, int64_t now)
{
    return SQL_NUMBER(store, "SELECT until FROM bans WHERE id = ?", sql_int((int64_t)id)) > now;
}
