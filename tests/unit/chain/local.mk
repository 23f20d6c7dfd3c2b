check_PROGRAMS += test-rules
TESTS += test-rules
test_rules_SOURCES = %D%/rules_test.c
test_rules_LDADD = $(UNIT) $(CHAIN)

check_PROGRAMS += test-chain
TESTS += test-chain
test_chain_SOURCES = %D%/chain_test.c
test_chain_LDADD = $(UNIT) $(CHAIN)
