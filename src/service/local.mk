noinst_LIBRARIES += libservice.a
libservice_a_SOURCES = %D%/api.c %D%/api.h %D%/commands.c %D%/context.c %D%/context.h \
	%D%/delivery.c %D%/delivery.h %D%/event_text.c %D%/events_file.c %D%/file_tail.c \
	%D%/file_tail.h %D%/hook.c %D%/http_reply.c %D%/http_reply.h %D%/http_request.c \
	%D%/http_server.c %D%/http_server.h %D%/item_args.c %D%/jsonrpc.c %D%/methods.c \
	%D%/methods.h %D%/monitor.c %D%/monitor.h %D%/notify.c %D%/notify.h %D%/paths.c \
	%D%/queries.c %D%/routes.c %D%/routes.h %D%/service.c %D%/signature.c \
	%D%/stdout_delivery.c %D%/text.c %D%/transfer.c %D%/transfer.h %D%/webhook.c %D%/writer.c \
	%D%/writer.h
