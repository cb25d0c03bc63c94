# `make help` lists the targets. This file builds the library, the tools and the unit tests; each
# file in mk/ adds one further job.

BUILD ?= build
BIN_DIR ?= $(BUILD)/bin
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
VERSION := $(shell sed -n 's/^\#define COL_VERSION "\(.*\)"/\1/p' libcol/include/col.h)
SONAME := libcol.so.$(firstword $(subst ., ,$(VERSION)))
OBJCOPY ?= objcopy

PACKAGES := snappy zlib libdeflate libzstd liblz4 libbrotlidec libxxhash libprotobuf-c
PACKAGE_CFLAGS := $(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null)
# xxHash is used through its header alone.
LIBS = $(shell $(PKG_CONFIG) --libs $(filter-out libxxhash,$(PACKAGES))) -lm -pthread
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wvla -Wmissing-prototypes $(if $(WERROR),-Werror)
LANGUAGE := -std=c11 -D_GNU_SOURCE -Ilibcol/include
INTERNAL := -Ilibcol/src -isystem $(BUILD)/gen $(PACKAGE_CFLAGS)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden -pthread -MMD -MP $(CPPFLAGS) $(CFLAGS)

TARGETS := baseline $(if $(findstring x86_64,$(shell $(CC) -dumpmachine 2>/dev/null)),avx2 avx512)
FLAGS_avx2 := -mavx2 -mbmi -mbmi2 -mlzcnt -mpopcnt -mpclmul
FLAGS_avx512 := $(FLAGS_avx2) -mavx512f -mavx512bw -mavx512dq -mavx512vl

KERNEL_SOURCES := $(filter-out %/cpu.c,$(wildcard libcol/src/kernel/*.c))
LIB_SOURCES := $(filter-out $(KERNEL_SOURCES),$(wildcard libcol/src/*/*.c))
PROTO_SOURCES := $(patsubst spec/%.proto,$(BUILD)/gen/%.pb-c.c,$(wildcard spec/*.proto))
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(BUILD)/obj/%.o) $(PROTO_SOURCES:.c=.o) \
    $(foreach target,$(TARGETS),$(KERNEL_SOURCES:%.c=$(BUILD)/obj/%.$(target).o))

objects_in = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1)/*.c))
TOOLS := $(patsubst tools/%/main.c,$(BUILD)/bin/%,$(wildcard tools/*/main.c))
TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*/*_test.c))

.PHONY: all clean unit-tests
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:

all: $(BUILD)/lib/libcol.a $(BUILD)/lib/libcol.so $(TOOLS) ## Build the library and the tools

$(BUILD)/gen/%.pb-c.c: spec/%.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=spec --c_out=$(@D) $<

$(BUILD)/gen/%.o: $(BUILD)/gen/%.c
	$(COMPILE) $(INTERNAL) -w -c $< -o $@

$(BUILD)/obj/libcol/%.o: libcol/%.c | $(PROTO_SOURCES)
	@mkdir -p $(@D)
	$(COMPILE) $(INTERNAL) -c $< -o $@

define kernel_rule
$(BUILD)/obj/libcol/%.$(1).o: libcol/%.c
	@mkdir -p $$(@D)
	$$(COMPILE) $$(INTERNAL) -O3 -DCOL_TARGET=$(1) $(FLAGS_$(1)) -c $$< -o $$@
endef
$(foreach target,$(TARGETS),$(eval $(call kernel_rule,$(target))))

# One object with its internal names made local, so that they cannot clash with a host program's.
$(BUILD)/lib/libcol.a: $(LIB_OBJECTS)
	@mkdir -p $(@D)
	$(CC) -r -nostdlib $^ -o $(BUILD)/obj/libcol.o
	$(OBJCOPY) --localize-hidden $(BUILD)/obj/libcol.o
	$(RM) $@ && $(AR) rcs $@ $(BUILD)/obj/libcol.o

$(BUILD)/lib/libcol.so: $(LIB_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) $^ $(LIBS) -o $@.$(VERSION)
	ln -sf libcol.so.$(VERSION) $(@D)/$(SONAME)
	ln -sf $(SONAME) $@

# Tools see col.h alone.
$(BUILD)/obj/tools/%.o: tools/%.c
	@mkdir -p $(@D)
	$(COMPILE) -Itools -c $< -o $@

$(BUILD)/bin/%: $$(call objects_in,tools/$$*) $(call objects_in,tools/common) $(BUILD)/lib/libcol.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

# Each tests/AREA/NAME_test.c is a program. It may call internal functions, and is linked with what
# it needs of the other .c files in its own folder and in tests/support. A row of a table
# of cases may leave out the fields that are zero.
$(BUILD)/obj/internal.a: $(LIB_OBJECTS)
	$(RM) $@ && $(AR) qcsT $@ $^

$(BUILD)/obj/tests/%.o: tests/%.c | $(PROTO_SOURCES)
	@mkdir -p $(@D)
	$(COMPILE) $(INTERNAL) -Wno-missing-field-initializers -Itests -DBIN_DIR='"$(BIN_DIR)"' -c $< -o $@

test_helpers = $(filter-out %_test.o,$(call objects_in,tests/$(1)) $(call objects_in,tests/support))
$(BUILD)/obj/tests/%.a: $$(call test_helpers,$$*)
	@mkdir -p $(@D)
	$(RM) $@ && $(AR) qcsT $@ $^

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(BUILD)/obj/tests/$$(*D).a $(BUILD)/obj/internal.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(TEST_LDFLAGS) $^ $(LIBS) -lcmocka -o $@

unit-tests: $(TESTS) $(TOOLS)

clean: ## Remove everything that was built
	$(RM) -r $(BUILD)

include $(wildcard mk/*.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
