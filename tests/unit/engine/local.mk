check_PROGRAMS += test-shop
TESTS += test-shop
test_shop_SOURCES = %D%/accounts_test.c %D%/books_test.h %D%/wallets_test.c %D%/meaning_test.c \
	%D%/addresses_test.c %D%/alarms_test.c %D%/books_test.c %D%/invoices_test.c \
	%D%/report_test.c %D%/starts_test.c %D%/watching_test.c \
	%D%/model_test.c %D%/shop_test.c %D%/shop_test.h tests/support/answer_rows.h \
	tests/support/desk.c tests/support/desk.h tests/support/unwatch.h
test_shop_LDADD = $(UNIT) libimport.a $(ENGINE) $(CSV_LIBS)

check_PROGRAMS += test-deadlines
TESTS += test-deadlines
test_deadlines_SOURCES = %D%/deadlines_test.c
test_deadlines_LDADD = $(ENGINE) $(P2P_STAGE)

check_PROGRAMS += test-standing
TESTS += test-standing
test_standing_SOURCES = %D%/standing_test.c
test_standing_LDADD = $(ENGINE) $(P2P_STAGE)

check_PROGRAMS += test-clock
TESTS += test-clock
test_clock_SOURCES = %D%/clock_test.c
test_clock_LDADD = $(ENGINE) $(P2P_STAGE)
