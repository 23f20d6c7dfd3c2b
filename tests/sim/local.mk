check_PROGRAMS += test-sim
TESTS += test-sim
test_sim_SOURCES = %D%/actions.c %D%/actions.h %D%/answers.c %D%/answers.h %D%/audit.c \
	%D%/audit.h %D%/cast.c %D%/cast.h %D%/checkout.c %D%/coins.c \
	%D%/customers.c %D%/customers.h %D%/dice.h %D%/encode.c %D%/encode.h \
	%D%/event.c %D%/event.h %D%/folder.c %D%/folder.h %D%/history.c %D%/history.h %D%/json.h \
	%D%/main.c %D%/manners.c %D%/manners.h %D%/net.c %D%/net.h %D%/node.c %D%/node.h \
	%D%/payment.c %D%/payment.h %D%/pending.c %D%/pending.h %D%/pipe.c %D%/pipe.h %D%/rare.c \
	%D%/rare.h %D%/record.c %D%/record.h %D%/run.c %D%/run.h %D%/sales.c %D%/serve_blocks.c \
	%D%/serve_filters.c %D%/serve_headers.c %D%/serve_mempool.c %D%/session.c %D%/session.h \
	%D%/post.c %D%/post.h %D%/sending.c %D%/sending.h \
	%D%/setting.c %D%/setting.h %D%/shop.c %D%/shop.h %D%/sim.c %D%/sim.h %D%/state.h \
	%D%/stream.c %D%/tip.c %D%/tip.h \
	%D%/trade.c %D%/trade.h %D%/tree.c %D%/tree.h %D%/verdict.c %D%/walk.c \
	%D%/walk.h %D%/watch.c %D%/watch.h %D%/world.c %D%/world.h %D%/wraps.c %D%/wraps.h \
	tests/support/forge.c tests/support/forge.h tests/support/unwatch.h
test_sim_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=descriptor_scripts,--wrap=store_commit \
	-Wl,--wrap=sqlite3_open_v2,--wrap=key_pair_make,--wrap=descriptor_script
test_sim_LDADD = $(ENGINE)
