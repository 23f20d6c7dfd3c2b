check_PROGRAMS += test-sending
TESTS += test-sending
test_sending_SOURCES = %D%/outbox_test.c %D%/reading_test.c %D%/sending_test.c %D%/sending_test.h \
	%D%/vet_test.c tests/support/desk.c tests/support/desk.h
test_sending_LDADD = $(UNIT) $(ENGINE)

check_PROGRAMS += test-asking
TESTS += test-asking
test_asking_SOURCES = %D%/asking_test.c
test_asking_LDADD = $(ENGINE) $(P2P_STAGE)
