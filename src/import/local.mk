IMPORT = libimport.a $(BITCOIN) $(SECP256K1_LIBS) $(JANSSON_LIBS) $(CSV_LIBS)
noinst_LIBRARIES += libimport.a
libimport_a_SOURCES = %D%/address.c %D%/address_text.h %D%/base58.c %D%/base58.h \
	%D%/bech32.c %D%/bech32.h %D%/bip32.c %D%/bip32.h %D%/bsms_file.c %D%/csv_file.c \
	%D%/csv_layout.c %D%/csv_layout.h %D%/csv_rows.c %D%/csv_rows.h %D%/descriptor.c \
	%D%/descriptor_checksum.c %D%/echo.c %D%/formats.h %D%/import.c %D%/item.c %D%/item_list.c \
	%D%/item_list.h %D%/json_file.c %D%/json_record.c %D%/json_record.h %D%/key.c %D%/key.h \
	%D%/miniscript.c %D%/miniscript_leaf.c %D%/miniscript_leaf.h %D%/miniscript_type.c \
	%D%/miniscript_type.h %D%/multisig_file.c %D%/overlap.c %D%/parser.c %D%/parser.h \
	%D%/plain_file.c %D%/program.c %D%/program.h %D%/secret.c %D%/seed_words.c %D%/shape.c \
	%D%/shape.h %D%/since.c %D%/taproot.c %D%/taproot.h %D%/templates.h %D%/text.c %D%/text.h \
	%D%/watch_file.c
