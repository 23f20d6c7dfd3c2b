noinst_LIBRARIES += libp2p.a
libp2p_a_SOURCES = %D%/address_book.c %D%/endpoint.c
