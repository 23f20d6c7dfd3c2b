# make fuzz [FUZZERS='NAME...'] [FUZZ_SECONDS=N]
# The layers are built again in fuzz/, with clang's instrumentation. The corpus that grows in
# fuzz/corpus/NAME is kept for the next run, and a failing input is saved as fuzz/NAME-crash-*.
FUZZERS = $(patsubst $(srcdir)/%D%/%_fuzz.c,%,$(wildcard $(srcdir)/%D%/*_fuzz.c))
FUZZ_SECONDS = 10
FUZZ_CFLAGS = -g -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

.PHONY: fuzz
fuzz: fuzz/Makefile
	$(MAKE) -k -C fuzz $(FUZZERS:%=run-fuzz-%)

fuzz/Makefile:
	$(MKDIR_P) fuzz
	cd fuzz && $(if $(filter /%,$(srcdir)),,../)$(srcdir)/configure -q --enable-werror \
		CC=clang CFLAGS='$(FUZZ_CFLAGS)'

.PRECIOUS: fuzz-%
fuzz-%: %D%/%_fuzz.c $(filter %.a,$(ONE_FILE_LIBS))
	$(AM_V_CCLD)$(LINK_ONE_FILE) -fsanitize=fuzzer

run-fuzz-%: fuzz-%
	@$(MKDIR_P) corpus/$*
	@./$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -artifact_prefix=$*- corpus/$* \
		$(wildcard $(srcdir)/%D%/seeds/$*) >$<.log 2>&1 || { tail -n 80 $<.log; exit 1; }
	@echo "fuzz $*: $$(tail -n 1 $<.log)"

distclean-local:
	rm -rf fuzz
