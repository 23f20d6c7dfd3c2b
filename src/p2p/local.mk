P2P = libp2p.a $(WATCH)
noinst_LIBRARIES += libp2p.a
libp2p_a_SOURCES = %D%/address_book.c %D%/discovery.c %D%/discovery.h %D%/endpoint.c %D%/env.c \
	%D%/header_intake.c %D%/header_parts.h %D%/header_sync.c %D%/message.c %D%/peer.c %D%/pool.c
