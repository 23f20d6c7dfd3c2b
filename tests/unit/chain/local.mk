check_PROGRAMS += test-rules
TESTS += test-rules
test_rules_SOURCES = %D%/rules_test.c
test_rules_LDADD = $(UNIT) $(CHAIN)
