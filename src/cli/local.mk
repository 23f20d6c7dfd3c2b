bin_PROGRAMS += spv-cli
spv_cli_SOURCES = %D%/ask.c %D%/ask.h %D%/cell.c %D%/cli.h %D%/client.c %D%/client.h \
	%D%/derive.c %D%/events.c %D%/filter.c %D%/filter.h %D%/filter_draw.c %D%/invocation.c \
	%D%/locate.c %D%/locate.h %D%/main.c %D%/orders.c %D%/print.c %D%/print.h %D%/questions.c \
	%D%/scripts.c %D%/scripts.h
spv_cli_LDADD = libapi.a libdeliver.a $(IMPORT) $(CURL_LIBS)
