CHAIN = libchain.a $(STORE)
noinst_LIBRARIES += libchain.a
libchain_a_SOURCES = %D%/branch.c %D%/chain.c %D%/growth.c %D%/growth.h %D%/header_cache.c \
	%D%/lookup.c %D%/rules.c
