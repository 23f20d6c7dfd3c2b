BITCOIN = libbitcoin.a $(BASE)
noinst_LIBRARIES += libbitcoin.a
libbitcoin_a_SOURCES = %D%/block.c %D%/bloom.c %D%/checkpoints.h %D%/gcs.c %D%/golomb.c \
	%D%/golomb.h %D%/merkle.c %D%/network.c %D%/script.c %D%/sip_kernel.h %D%/sip_lanes.c \
	%D%/tx.c %D%/work.c
