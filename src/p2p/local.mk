noinst_LIBRARIES += libp2p.a
libp2p_a_SOURCES =
