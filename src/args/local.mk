ARGS = libargs.a $(IMPORT)
noinst_LIBRARIES += libargs.a
libargs_a_SOURCES = %D%/args.c
