check_PROGRAMS += test-wallet
TESTS += test-wallet
test_wallet_SOURCES = %D%/address_test.c %D%/descriptor_test.c %D%/export_test.c %D%/item_test.c \
	%D%/secret_test.c %D%/since_test.c %D%/table_test.c %D%/wallet_test.c %D%/wallet_test.h \
	%D%/watch_file_test.c
test_wallet_LDADD = $(UNIT) $(IMPORT)
