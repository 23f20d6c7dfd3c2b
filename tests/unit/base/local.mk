check_PROGRAMS += test-base
TESTS += test-base
test_base_SOURCES = %D%/base_test.c
test_base_LDADD = $(UNIT) $(BASE)
