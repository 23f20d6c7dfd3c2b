BITCOIN = libbitcoin.a $(BASE)
noinst_LIBRARIES += libbitcoin.a
libbitcoin_a_SOURCES = %D%/block.c %D%/bloom.c %D%/gcs.c %D%/golomb.c %D%/golomb.h \
	%D%/merkle.c %D%/network.c %D%/script.c %D%/sip_kernel.h %D%/sip_lanes.c %D%/tables/main.h \
	%D%/tables/signet.h %D%/tables/testnet3.h %D%/tables/testnet4.h %D%/tx.c %D%/work.c
