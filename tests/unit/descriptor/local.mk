check_PROGRAMS += test-descriptor
TESTS += test-descriptor
test_descriptor_SOURCES = %D%/batch_test.c
test_descriptor_LDADD = $(UNIT) $(DESCRIPTOR)
