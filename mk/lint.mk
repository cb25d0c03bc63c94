# Layout and static checks. FILES='a.c b.c' narrows format, format-check and tidy.

CLANG_FORMAT ?= clang-format-14
CLANG_TIDY ?= clang-tidy-14
export CLANG_FORMAT CLANG_TIDY

sources = $(sort $(shell find libcol tools tests bench examples connectors -name '$(1)' 2>/dev/null))
FILES = $(call sources,*.[ch]) $(call sources,*.cc)
SCRIPTS = $(wildcard scripts/* .ci/run)
RUFF = $(PEERS)/bin/ruff

.PHONY: format format-check lint lint-tools tidy lint-python lint-scripts layers symbols

lint-tools:
	@$(install_packages) test lint

format: lint-tools peers ## Lay out the C and Python sources
	@$(CLANG_FORMAT) -i $(FILES)
	@$(RUFF) check -q --select I --fix && $(RUFF) format -q

lint: lint-tools peers ## Check layout, layers, exported symbols, scripts, Python and clang-tidy
	+@$(SUBMAKE) -s -k -O format-check layers symbols lint-scripts lint-python tidy

format-check:
	$(CLANG_FORMAT) --dry-run --Werror $(FILES)

layers:
	scripts/check-layers

symbols: $(BUILD)/lib/libcol.a $(BUILD)/lib/libcol.so
	scripts/check-symbols libcol/include/col.h $^

lint-scripts:
	shellcheck --severity=warning $(SCRIPTS)

lint-python: peers
	$(RUFF) format -q --diff
	$(RUFF) check -q
	$(PYTHON) -m mypy --no-error-summary $(filter-out tests/%,$(call sources,*.py))

# A file is checked again when it, or a header that it includes, changes.
tidy: $$(patsubst %.c,$(BUILD)/tidy/%.ok,$$(filter %.c,$$(FILES))) ## Run clang-tidy alone

# How far the analyser explores each function. Its own default, 225000, takes five times as long.
TIDY_NODES ?= 30000
TIDY_FLAGS = $(LANGUAGE) $(INTERNAL) -Itests -Itools -DBIN_DIR='""'
$(BUILD)/tidy/libcol/src/kernel/%: TIDY_FLAGS += \
    $(if $(filter avx2,$(TARGETS)),-DCOL_TARGET=avx2 $(FLAGS_avx2),-DCOL_TARGET=baseline)

$(BUILD)/tidy/%.ok: %.c .clang-tidy | $(PROTO_SOURCES)
	@mkdir -p $(@D)
	@$(CLANG_TIDY) --quiet $< -- $(TIDY_FLAGS) -fno-caret-diagnostics \
	    -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES)
	@$(CC) $(TIDY_FLAGS) -MM -MP -MT $@ -MF $(@:.ok=.d) $< && touch $@

-include $(shell find $(BUILD)/tidy -name '*.d' 2>/dev/null)
