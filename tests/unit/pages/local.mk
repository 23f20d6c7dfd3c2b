check_PROGRAMS += test-pages
TESTS += test-pages
test_pages_SOURCES = %D%/pages_test.c
test_pages_LDADD = $(UNIT) $(PAGES)
