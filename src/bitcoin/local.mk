noinst_LIBRARIES += libbitcoin.a
libbitcoin_a_SOURCES =
