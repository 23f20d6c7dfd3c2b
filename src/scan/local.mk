SCAN = libscan.a $(P2P)
noinst_LIBRARIES += libscan.a
libscan_a_SOURCES = %D%/block_source.c %D%/bloom_source.c %D%/claims.c %D%/dispatch.c \
	%D%/filter_source.c %D%/lane.c %D%/lane.h %D%/listening.c %D%/mempool.c %D%/mempool.h \
	%D%/plan.c %D%/question.c %D%/question.h %D%/scan.h %D%/scanner.c %D%/source.c %D%/take.c \
	%D%/unchecked.c %D%/unchecked.h %D%/worker.c %D%/worker.h
