DAEMON = libdaemon.a $(API) $(INIH_LIBS)
noinst_LIBRARIES += libdaemon.a
libdaemon_a_SOURCES = %D%/config_file.c %D%/console.c %D%/daemon.c %D%/dial.c %D%/folder.c \
	%D%/hosts.c %D%/links.c %D%/loop.c %D%/option_table.c %D%/options.c %D%/progress.c \
	%D%/resolver.c %D%/service.c %D%/settings.c %D%/socks.c %D%/systemd.c %D%/workers.c

bin_PROGRAMS += spvd
spvd_SOURCES = %D%/main.c
spvd_LDADD = $(DAEMON)
