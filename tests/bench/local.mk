# make bench [BENCHMARKS='NAME...'] runs each NAME_bench.c and NAME_bench.py, one at a time.
C_BENCHMARKS = $(patsubst $(srcdir)/%D%/%_bench.c,%,$(wildcard $(srcdir)/%D%/*_bench.c))
PYTHON_BENCHMARKS = $(patsubst $(srcdir)/%D%/%_bench.py,%,$(wildcard $(srcdir)/%D%/*_bench.py))
BENCHMARKS = $(sort $(C_BENCHMARKS) $(PYTHON_BENCHMARKS))
CLEANFILES += $(C_BENCHMARKS:%=bench-%)

.PHONY: bench bench-programs
bench-programs: $(addprefix bench-,$(filter $(BENCHMARKS),$(C_BENCHMARKS)))

bench: bench-programs $(if $(filter $(BENCHMARKS),$(PYTHON_BENCHMARKS)),all)
	@set -e; $(AM_TESTS_ENVIRONMENT) export SPVD_BUILD='$(abs_builddir)'; \
	for name in $(BENCHMARKS); do \
		echo "== $$name"; \
		script=$(srcdir)/%D%/$${name}_bench.py; \
		if test -f "$$script"; then python3 "$$script"; else "./bench-$$name"; fi; \
	done

bench-%: %D%/%_bench.c $(filter %.a,$(ONE_FILE_LIBS))
	$(AM_V_CCLD)$(LINK_ONE_FILE)
