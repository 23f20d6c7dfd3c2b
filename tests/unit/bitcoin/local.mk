check_PROGRAMS += test-bitcoin
TESTS += test-bitcoin
test_bitcoin_SOURCES = %D%/bitcoin_test.c %D%/bitcoin_test.h %D%/block_test.c %D%/bloom_test.c \
	%D%/gcs_test.c %D%/hash_test.c %D%/merkle_test.c %D%/network_test.c %D%/script_test.c \
	%D%/tx_test.c %D%/work_test.c tests/support/forge.c tests/support/forge.h
test_bitcoin_LDADD = $(UNIT) $(BITCOIN) $(JANSSON_LIBS)
