noinst_LIBRARIES += libchain.a
libchain_a_SOURCES = %D%/branch.c %D%/chain.c %D%/header_cache.c %D%/rules.c
