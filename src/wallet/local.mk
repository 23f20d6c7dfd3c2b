noinst_LIBRARIES += libwallet.a
libwallet_a_SOURCES = %D%/address.c %D%/address_text.h %D%/base58.c %D%/base58.h \
	%D%/bech32.c %D%/bech32.h %D%/echo.c %D%/formats.h %D%/item.c %D%/item_list.c \
	%D%/item_list.h %D%/plain_file.c %D%/secret.c %D%/seed_words.c %D%/shape.c %D%/shape.h \
	%D%/since.c %D%/templates.h %D%/text.c %D%/text.h %D%/watch_file.c
