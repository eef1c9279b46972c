# Builds $(out)/fuzz. contrib/fuzz runs this from the top of the tree.
libraries = libevent_core hwloc zlib
sanitizers = -fsanitize=address,undefined -fno-sanitize-recover=all
CFLAGS = -std=c11 -O1 -gline-tables-only -fsanitize=fuzzer-no-link $(sanitizers) -MMD \
	-D_GNU_SOURCE -I. -Iorted/include -DSITE_SETTINGS='""' -DDAEMON_FROM_BIN='""' \
	$(shell pkg-config --cflags $(libraries))

# The linker takes from the archive only what the targets reach.
folders = opal/* orted/job orted/odls orted/proto orted/rml orted/sensor orted/tools \
	plugins/pstat plugins/ras plugins/rmaps
left_out = $(addprefix orted/tools/,help.c ortectl.c orted.c prun.c)
parsers = $(filter-out $(left_out),$(wildcard $(folders:%=%/*.c) orted/pmi/pmi1_*.c))
targets = $(wildcard test/fuzz/*.c)

$(out)/fuzz: $(targets:%.c=$(out)/%.o) $(out)/parsers.a
	clang -fsanitize=fuzzer $(sanitizers) -o $@ $^ $(shell pkg-config --libs $(libraries))

$(out)/parsers.a: $(parsers:%.c=$(out)/%.o)
	rm -f $@ && ar cr $@ $^

$(out)/%.o: %.c
	mkdir -p $(@D) && clang $(CFLAGS) -c -o $@ $<

-include $(patsubst %.c,$(out)/%.d,$(targets) $(parsers))
