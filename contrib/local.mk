# What `make install` adds to the two programs.
completiondir = $(datadir)/bash-completion/completions
systemdunitdir = $(prefix)/lib/systemd/system
sysusersdir = $(prefix)/lib/sysusers.d
exampledir = $(docdir)/examples

doc_DATA = $(wildcard $(srcdir)/README.md $(srcdir)/doc/*.md $(srcdir)/doc/*.png)
example_DATA = %D%/spvd.conf %D%/alerts.yml

if HAVE_SCDOC
man1_MANS = spvd.1 spv-cli.1
CLEANFILES += $(man1_MANS)
endif

%.1: doc/%.1.scd
	$(AM_V_GEN)$(SCDOC) <$< >$@.new && mv $@.new $@

CONFIGURATION = $(DESTDIR)$(sysconfdir)/spvd/spvd.conf
UNIT_FILE = $(DESTDIR)$(systemdunitdir)/spvd.service

# A configuration that the operator has edited is neither replaced nor removed.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(completiondir)' '$(DESTDIR)$(systemdunitdir)' \
		'$(DESTDIR)$(sysusersdir)' '$(DESTDIR)$(sysconfdir)/spvd'
	$(INSTALL_DATA) $(srcdir)/%D%/completion.bash '$(DESTDIR)$(completiondir)/spvd'
	ln -sf spvd '$(DESTDIR)$(completiondir)/spv-cli'
	$(INSTALL_DATA) $(srcdir)/%D%/systemd/spvd.sysusers '$(DESTDIR)$(sysusersdir)/spvd.conf'
	sed -e 's|[@]bindir@|$(bindir)|' -e 's|[@]sysconfdir@|$(sysconfdir)|' \
		$(srcdir)/%D%/systemd/spvd.service.in >'$(UNIT_FILE)'
	chmod 644 '$(UNIT_FILE)'
	test -e '$(CONFIGURATION)' || $(INSTALL_DATA) $(srcdir)/%D%/spvd.conf '$(CONFIGURATION)'

uninstall-local:
	rm -f '$(DESTDIR)$(completiondir)/spvd' '$(DESTDIR)$(completiondir)/spv-cli' \
		'$(DESTDIR)$(sysusersdir)/spvd.conf' '$(UNIT_FILE)'
	if cmp -s $(srcdir)/%D%/spvd.conf '$(CONFIGURATION)'; then rm '$(CONFIGURATION)'; fi
