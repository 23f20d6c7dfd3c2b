check_PROGRAMS += test-store
TESTS += test-store
test_store_SOURCES = %D%/store_test.c
test_store_LDADD = $(UNIT) $(STORE)
