ENGINE = libengine.a $(SCAN)
noinst_LIBRARIES += libengine.a
libengine_a_SOURCES = %D%/accounts.c %D%/control.c %D%/engine.c %D%/parts.h %D%/peers.c \
	%D%/report.c %D%/status.c %D%/vigil.c
