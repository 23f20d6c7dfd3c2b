check_PROGRAMS += test-endpoint test-address-book
TESTS += test-endpoint test-address-book
test_endpoint_SOURCES = %D%/endpoint_test.c
test_endpoint_LDADD = $(UNIT) $(P2P)
test_address_book_SOURCES = %D%/address_book_test.c
test_address_book_LDADD = $(UNIT) $(P2P)
