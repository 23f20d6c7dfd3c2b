noinst_LIBRARIES += libengine.a
libengine_a_SOURCES = %D%/accounts.c %D%/control.c %D%/engine.c %D%/parts.h %D%/report.c %D%/vigil.c
