AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -I$(srcdir)/orted/include \
	$(LIBEVENT_CFLAGS) $(HWLOC_CFLAGS) $(ZLIB_CFLAGS) $(PMIX_CFLAGS) $(OPENSSL_CFLAGS) \
	$(JANSSON_CFLAGS) $(NCURSES_CFLAGS) $(CMOCKA_CFLAGS) \
	-DSITE_SETTINGS='"$(sysconfdir)/orted.conf"' \
	-DDAEMON_FROM_BIN='"$(daemon_from_bin)"'
AM_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr

# The tools find the daemon relative to themselves, so an installed tree can move.
daemon_from_bin := $(shell realpath -ms --relative-to='$(bindir)' '$(pkglibexecdir)/orted')

# The build tree has the layout of an installed one, so bin/prun also runs in place.
bin_PROGRAMS = bin/prun bin/ortectl
pkglibexec_PROGRAMS = libexec/orted/orted libexec/orted/rank-starter
plugindir = $(pkglibexecdir)/plugins
plugin_PROGRAMS = libexec/orted/plugins/oob_tcp.so libexec/orted/plugins/pmi_pmix.so

# A program takes from these archives only what it calls, so prun needs neither hwloc nor zlib.
noinst_LIBRARIES = libcore.a libtools.a
include sources.am

bin_prun_SOURCES = orted/tools/prun.c
bin_prun_LDADD = libtools.a libcore.a $(PRUN_LIBS)

bin_ortectl_SOURCES = orted/tools/ortectl.c
bin_ortectl_LDADD = libtools.a libcore.a $(LIBEVENT_LIBS) $(JANSSON_LIBS) $(NCURSES_LIBS)

# Plugins call into the daemon, so it holds and exports the whole archive.
libexec_orted_orted_SOURCES = orted/tools/orted.c
libexec_orted_orted_LDFLAGS = $(AM_LDFLAGS) -Wl,--export-dynamic \
	-Wl,--whole-archive,libcore.a,--no-whole-archive
libexec_orted_orted_LDADD = $(core_libs)
libexec_orted_orted_DEPENDENCIES = libcore.a
core_libs = $(LIBEVENT_LIBS) $(HWLOC_LIBS) $(ZLIB_LIBS) -ldl

libexec_orted_rank_starter_SOURCES = orted/starter/rank_starter.c
libexec_orted_rank_starter_LDADD = libcore.a

plugin_cflags = $(AM_CFLAGS) -fPIC
plugin_ldflags = $(AM_LDFLAGS) -shared

libexec_orted_plugins_oob_tcp_so_SOURCES = $(oob_tcp_sources)
libexec_orted_plugins_oob_tcp_so_CFLAGS = $(plugin_cflags)
libexec_orted_plugins_oob_tcp_so_LDFLAGS = $(plugin_ldflags)
libexec_orted_plugins_oob_tcp_so_LDADD = $(OPENSSL_LIBS)

libexec_orted_plugins_pmi_pmix_so_SOURCES = $(pmi_pmix_sources)
libexec_orted_plugins_pmi_pmix_so_CFLAGS = $(plugin_cflags)
libexec_orted_plugins_pmi_pmix_so_LDFLAGS = $(plugin_ldflags)
libexec_orted_plugins_pmi_pmix_so_LDADD = $(PMIX_LIBS)

plugin_PROGRAMS += libexec/orted/plugins/event_jsonl.so
libexec_orted_plugins_event_jsonl_so_SOURCES = plugins/event/jsonl.c \
	plugins/event/fields.c plugins/event/fields.h
libexec_orted_plugins_event_jsonl_so_CFLAGS = $(plugin_cflags)
libexec_orted_plugins_event_jsonl_so_LDFLAGS = $(plugin_ldflags)
libexec_orted_plugins_event_jsonl_so_LDADD = $(JANSSON_LIBS)

plugin_PROGRAMS += libexec/orted/plugins/event_report.so
libexec_orted_plugins_event_report_so_SOURCES = \
	plugins/event/report/document.c plugins/event/report/formats.h \
	plugins/event/report/measures.c plugins/event/report/measures.h plugins/event/report/page.c \
	plugins/event/report/record.c plugins/event/report/record.h plugins/event/report/report.c \
	plugins/event/report/series.c plugins/event/report/series.h plugins/event/report/table.c
libexec_orted_plugins_event_report_so_CFLAGS = $(plugin_cflags)
libexec_orted_plugins_event_report_so_LDFLAGS = $(plugin_ldflags)
libexec_orted_plugins_event_report_so_LDADD = $(JANSSON_LIBS) -lm
nodist_libexec_orted_plugins_event_report_so_SOURCES = report_page.c

# The page of --report-html, with its style and scripts put in, as an array.
page = plugins/event/report/page
page_scripts = $(page)/model.js $(page)/words.js $(page)/draw.js $(page)/timeline.js \
	$(page)/plots.js $(page)/ranks.js $(page)/summary.js $(page)/main.js
dist_noinst_DATA = $(page)/page.html $(page)/page.css $(page_scripts)
MOSTLYCLEANFILES = report_page.c

report_page.c: $(dist_noinst_DATA)
	$(AM_V_GEN)(cd $(srcdir) && echo 'const unsigned char page_template[] = {' && \
		cat $(page_scripts) | sed -e '/^%STYLE%/r $(page)/page.css' -e '/^%SCRIPT%/r /dev/stdin' \
			-e '/^%/d' $(page)/page.html | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g' && \
		echo '0};') >$@.new && mv $@.new $@

plugin_PROGRAMS += libexec/orted/plugins/event_syslog.so
libexec_orted_plugins_event_syslog_so_SOURCES = plugins/event/syslog.c \
	plugins/event/fields.c plugins/event/fields.h
libexec_orted_plugins_event_syslog_so_CFLAGS = $(plugin_cflags)
libexec_orted_plugins_event_syslog_so_LDFLAGS = $(plugin_ldflags)
libexec_orted_plugins_event_syslog_so_LDADD = $(JANSSON_LIBS)

plugin_PROGRAMS += libexec/orted/plugins/event_prometheus.so
libexec_orted_plugins_event_prometheus_so_SOURCES = plugins/event/prometheus.c \
	plugins/event/prometheus_metrics.c plugins/event/prometheus_metrics.h \
	plugins/event/prometheus_series.c plugins/event/prometheus_series.h
libexec_orted_plugins_event_prometheus_so_CFLAGS = $(plugin_cflags)
libexec_orted_plugins_event_prometheus_so_LDFLAGS = $(plugin_ldflags)
libexec_orted_plugins_event_prometheus_so_LDADD = $(JANSSON_LIBS)

plugin_PROGRAMS += libexec/orted/plugins/event_ovni.so
libexec_orted_plugins_event_ovni_so_SOURCES = plugins/event/ovni.c \
	plugins/event/ovni_folder.c plugins/event/ovni_folder.h \
	plugins/event/ovni_loom.c plugins/event/ovni_loom.h \
	plugins/event/ovni_rank.c plugins/event/ovni_rank.h \
	plugins/event/ovni_stream.c plugins/event/ovni_stream.h
libexec_orted_plugins_event_ovni_so_CFLAGS = $(plugin_cflags)
libexec_orted_plugins_event_ovni_so_LDFLAGS = $(plugin_ldflags)
libexec_orted_plugins_event_ovni_so_LDADD = $(JANSSON_LIBS)

# The client library. It is built without libtool, as the plugins are, and so is a "program".
# It must never abort, and utlist.h has assertions.
clientdir = $(libdir)
client_PROGRAMS = lib/liborted-shm.so.0
lib_liborted_shm_so_0_SOURCES = $(client_sources) opal/net/fdpass.c opal/net/local.c
lib_liborted_shm_so_0_CFLAGS = $(plugin_cflags) -fno-semantic-interposition -DNDEBUG
lib_liborted_shm_so_0_LDFLAGS = $(plugin_ldflags) -Wl,-soname,liborted-shm.so.0 \
	-Wl,--version-script,$(srcdir)/orted/client/exports.map
lib_liborted_shm_so_0_LDADD =

pkginclude_HEADERS = orted/include/orted/shm.h orted/include/orted/shmem.h \
	orted/include/orted/event.h \
	orted/include/orted/oob.h orted/include/orted/plm.h orted/include/orted/ras.h \
	orted/include/orted/pstat.h orted/include/orted/rmaps.h
opalincludedir = $(pkgincludedir)
nobase_opalinclude_HEADERS = opal/dss/dss.h opal/dss/registry.h opal/dss/stats.h opal/dss/types.h \
	opal/event/loop.h opal/mca/component.h opal/mca/param.h opal/net/link.h opal/util/alloc.h \
	opal/util/error.h opal/util/hostlist.h opal/util/size.h opal/util/strv.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = orted-plugin.pc orted-shm.pc

# The names of other launchers. The links are relative too.
compatdir = $(pkglibexecdir)/compat
prun_names = mpirun mpiexec mpiexec.hydra prterun
ortectl_names = prte pterm
bin_from_compat = $(shell realpath -ms --relative-to='$(compatdir)' '$(bindir)')

# What tells a user of the installed paths. Only make can expand those in full.
templates = man/prun.1.in man/ortectl.1.in man/orted.8.in \
	contrib/modulefiles/orted.in contrib/modulefiles/orted-compat.in
CLEANFILES = $(templates:.in=)
fill_in = $(MKDIR_P) $(@D) && sed $(foreach name,VERSION bindir compatdir docdir mandir \
	pkgconfigdir pkglibexecdir plugindir sysconfdir,-e 's|@$(name)@|$($(name))|g') \
	$(srcdir)/$@.in >$@.new

dist_man_MANS = man/orted-shm.3
nodist_man_MANS = man/prun.1 man/ortectl.1 man/orted.8
noinst_DATA = contrib/modulefiles/orted contrib/modulefiles/orted-compat

man/orted.8 $(noinst_DATA): %: %.in Makefile
	$(AM_V_GEN)$(fill_in) && mv $@.new $@

man/prun.1 man/ortectl.1: man/%.1: man/%.1.in bin/% man/insert-help.awk Makefile
	$(AM_V_GEN)$(fill_in) && \
		bin/$* --help | $(AWK) -f $(srcdir)/man/insert-help.awk - $@.new >$@.full && \
		mv $@.full $@ && rm $@.new

# The pages keep their places, so that the links between them hold.
nobase_dist_doc_DATA = README.md CHANGELOG.md contrib/examples/beside_mpi.c \
	contrib/examples/event_corehours.c contrib/examples/hello.c
manualdir = $(docdir)/docs
manual_DATA = $(wildcard $(srcdir)/docs/*.md)

zshdir = $(datadir)/zsh/site-functions
dist_zsh_DATA = contrib/completion/_orted
bashdir = $(datadir)/bash-completion/completions
moduledir = $(datadir)/modulefiles

# These are installed under other names than their sources have.
install-data-local: $(noinst_DATA)
	$(MKDIR_P) '$(DESTDIR)$(bashdir)' '$(DESTDIR)$(moduledir)'/orted '$(DESTDIR)$(moduledir)'/orted-compat
	$(INSTALL_DATA) $(srcdir)/contrib/completion/orted.bash '$(DESTDIR)$(bashdir)/prun'
	ln -sf prun '$(DESTDIR)$(bashdir)/ortectl'
	for name in $(notdir $(noinst_DATA)); do \
		$(INSTALL_DATA) contrib/modulefiles/$$name '$(DESTDIR)$(moduledir)'/$$name/$(VERSION) || exit; \
	done

install-exec-hook:
	$(MKDIR_P) '$(DESTDIR)$(libdir)'
	ln -sf liborted-shm.so.0 '$(DESTDIR)$(libdir)/liborted-shm.so'
	$(MKDIR_P) '$(DESTDIR)$(compatdir)'
	for name in $(prun_names); do \
		ln -sf '$(bin_from_compat)/prun' '$(DESTDIR)$(compatdir)'/$$name || exit; \
	done
	for name in $(ortectl_names); do \
		ln -sf '$(bin_from_compat)/ortectl' '$(DESTDIR)$(compatdir)'/$$name || exit; \
	done

uninstall-hook:
	rm -f '$(DESTDIR)$(libdir)/liborted-shm.so' '$(DESTDIR)$(bashdir)/prun' '$(DESTDIR)$(bashdir)/ortectl'
	for name in $(notdir $(noinst_DATA)); do rm -f '$(DESTDIR)$(moduledir)'/$$name/$(VERSION); done
	for name in $(prun_names) $(ortectl_names); do rm -f '$(DESTDIR)$(compatdir)'/$$name; done

EXTRA_DIST = orted/client/exports.map \
	autogen.pl contrib docs man/insert-help.awk $(templates) test/clients test/data test/e2e \
	test/fuzz

# Whole folders are distributed, with whatever was made in them.
dist-hook:
	find '$(distdir)' -name __pycache__ -prune -exec rm -rf {} +
	cd '$(distdir)' && rm -f $(noinst_DATA)

include test/unit/tests.am
