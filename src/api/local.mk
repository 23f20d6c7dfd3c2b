API = libapi.a $(DELIVER)
noinst_LIBRARIES += libapi.a
libapi_a_SOURCES = %D%/api.c %D%/commands.c %D%/http_reply.c %D%/http_reply.h \
	%D%/http_request.c %D%/http_server.c %D%/http_server.h %D%/item_args.c %D%/jsonrpc.c \
	%D%/methods.c %D%/methods.h %D%/monitor.c %D%/monitor.h %D%/paths.c %D%/queries.c \
	%D%/routes.c %D%/routes.h
