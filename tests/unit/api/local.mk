check_PROGRAMS += test-jsonrpc
TESTS += test-jsonrpc
test_jsonrpc_SOURCES = %D%/jsonrpc_test.c
test_jsonrpc_LDADD = $(UNIT) $(API)
check_PROGRAMS += test-http-request
TESTS += test-http-request
test_http_request_SOURCES = %D%/http_request_test.c
test_http_request_LDADD = $(UNIT) $(API)
check_PROGRAMS += test-access
TESTS += test-access
test_access_SOURCES = %D%/access_test.c
test_access_LDADD = $(UNIT) $(API)
check_PROGRAMS += test-rows
TESTS += test-rows
test_rows_SOURCES = %D%/rows_test.c
test_rows_LDADD = $(UNIT) $(API)
check_PROGRAMS += test-patience
TESTS += test-patience
test_patience_SOURCES = %D%/patience_test.c tests/unit/deliver/stage.c
test_patience_LDADD = $(UNIT) $(API)

# The one fuzzer that needs a layer beyond the engine.
fuzz-request: ONE_FILE_LIBS = $(API)
fuzz-request: $(filter %.a,$(API))
