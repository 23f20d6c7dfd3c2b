DELIVER = libdeliver.a $(ENGINE) $(EVENT_LIBS) $(CURL_LIBS)
noinst_LIBRARIES += libdeliver.a
libdeliver_a_SOURCES = %D%/context.c %D%/delivery.c %D%/event_text.c %D%/events_file.c \
	%D%/file_tail.c %D%/file_tail.h %D%/hook.c %D%/notify.c %D%/signature.c \
	%D%/stdout_delivery.c %D%/transfer.c %D%/transfer.h %D%/webhook.c %D%/writer.c %D%/writer.h
