ENGINE = libengine.a libinvoice.a $(SCAN)
noinst_LIBRARIES += libengine.a
libengine_a_SOURCES = %D%/control.c %D%/engine.c %D%/parts.h %D%/peers.c \
	%D%/report.c %D%/status.c %D%/vigil.c
libengine_a_SOURCES += %D%/answer.c %D%/answers.h %D%/balance.c %D%/history.c %D%/invoices.c \
	%D%/labels.c %D%/walk.c %D%/walk.h
