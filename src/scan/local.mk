SCAN = libscan.a $(P2P)
noinst_LIBRARIES += libscan.a
libscan_a_SOURCES = %D%/ask.c %D%/block_source.c %D%/bloom_filter.c %D%/bloom_filter.h \
	%D%/bloom_load.c %D%/bloom_load.h %D%/bloom_source.c %D%/claims.c %D%/claims.h \
	%D%/coverage.c %D%/coverage.h %D%/durations.h %D%/filter_match.c %D%/filter_match.h \
	%D%/filter_source.c %D%/filter_wire.c %D%/filter_wire.h %D%/notices.c %D%/notices.h \
	%D%/pace.c %D%/pace.h %D%/pass.c %D%/pass.h %D%/plan.c %D%/plan.h %D%/scan.h %D%/scanner.c \
	%D%/schedule.c %D%/schedule.h %D%/sections.c %D%/sections.h %D%/source.c %D%/sources.h \
	%D%/supplier.c %D%/supplier.h %D%/take.c %D%/unchecked.c %D%/unchecked.h
