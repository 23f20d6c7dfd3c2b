check_PROGRAMS += test-address
TESTS += test-address
test_address_SOURCES = %D%/address_test.c
test_address_LDADD = $(UNIT) $(ADDRESS)
