DESCRIPTOR = libdescriptor.a $(ADDRESS) $(SECP256K1_LIBS)
noinst_LIBRARIES += libdescriptor.a
libdescriptor_a_SOURCES = %D%/batch.c %D%/batch.h %D%/bip32.c %D%/bip32.h %D%/checksum.c \
	%D%/derive.c %D%/field.h %D%/grammar.c %D%/key.c %D%/key.h %D%/miniscript.c \
	%D%/miniscript_leaf.c %D%/miniscript_leaf.h %D%/miniscript_type.c %D%/miniscript_type.h \
	%D%/parser.c %D%/parser.h %D%/point.c %D%/point.h %D%/program.c %D%/program.h %D%/shape.c \
	%D%/taproot.c %D%/taproot.h
