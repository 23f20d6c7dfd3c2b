ADDRESS = libaddress.a $(BITCOIN)
noinst_LIBRARIES += libaddress.a
libaddress_a_SOURCES = %D%/address.c %D%/base58.c %D%/bech32.c %D%/uri.c
