check_PROGRAMS += test-scan test-relay
TESTS += test-scan test-relay
test_scan_SOURCES = %D%/coverage_test.c %D%/pace_test.c %D%/plan_test.c %D%/scan_test.c \
	%D%/scan_test.h %D%/unchecked_test.c
test_scan_LDADD = $(UNIT) $(SCAN)
test_relay_SOURCES = %D%/relay_test.c
test_relay_LDADD = $(UNIT) $(RELAY)

check_PROGRAMS += test-suppliers
TESTS += test-suppliers
test_suppliers_SOURCES = %D%/hearing_test.c %D%/listen_test.c %D%/notices_test.c \
	%D%/filters_test.c %D%/scene.c %D%/scene.h %D%/supplier_test.c %D%/take_test.c
test_suppliers_LDADD = $(RELAY) $(P2P_STAGE)
