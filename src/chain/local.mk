noinst_LIBRARIES += libchain.a
libchain_a_SOURCES = %D%/rules.c
