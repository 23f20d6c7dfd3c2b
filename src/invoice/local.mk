INVOICE = libinvoice.a $(WATCH)
noinst_LIBRARIES += libinvoice.a
libinvoice_a_SOURCES = %D%/request.c %D%/state.c %D%/supply.c %D%/till.c
