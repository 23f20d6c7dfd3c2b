check_PROGRAMS += test-text test-jsonrpc test-http-request test-signature test-delivery
TESTS += test-text test-jsonrpc test-http-request test-signature test-delivery
test_text_SOURCES = %D%/text_test.c
test_text_LDADD = $(UNIT) $(SERVICE)
test_jsonrpc_SOURCES = %D%/jsonrpc_test.c
test_jsonrpc_LDADD = $(UNIT) $(SERVICE)
test_http_request_SOURCES = %D%/http_request_test.c
test_http_request_LDADD = $(UNIT) $(SERVICE)
test_signature_SOURCES = %D%/signature_test.c
test_signature_LDADD = $(UNIT) $(SERVICE)
test_delivery_SOURCES = %D%/delivery_test.c
test_delivery_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/src
test_delivery_LDADD = $(UNIT) $(SERVICE)

# The one fuzzer that needs a layer beyond the engine.
fuzz-request: ONE_FILE_LIBS = $(SERVICE)
fuzz-request: libservice.a
