WATCH = libwatch.a $(CHAIN)
noinst_LIBRARIES += libwatch.a
libwatch_a_SOURCES = %D%/cohorts.c %D%/cohorts.h %D%/journal.c %D%/json_text.c \
	%D%/ledger.c %D%/ledger_parts.h \
	%D%/matcher.c %D%/pending.c %D%/targets.c %D%/unconfirmed.c %D%/wallet.c %D%/watchlist.c
