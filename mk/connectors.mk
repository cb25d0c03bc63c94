# The Python package and the DuckDB extension. Each holds a private copy of the library.

.PHONY: python duckdb test-connectors
LINK_PLUGIN = $(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,--exclude-libs,ALL $^ $(LIBS) -o $@

$(BUILD)/obj/connectors/%.o: connectors/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(HOST_FLAGS) -c $< -o $@

# Lint sees the same headers as the compiler.
built_from = $(foreach made,obj/%.o tidy/%.ok,$(patsubst %.c,$(BUILD)/$(made),$(wildcard $(1)/*.c)))
$(BUILD)/tidy/connectors/%: TIDY_FLAGS += $(HOST_FLAGS)

# ---- Python. setup.py passes the PYTHON_INCLUDE of the interpreter that runs it. ----

NATIVE_MODULE := $(BUILD)/python/libcol/_native.abi3.so
PYTHON_INCLUDE = $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')
$(call built_from,connectors/python/native): HOST_FLAGS = -isystem '$(PYTHON_INCLUDE)'
$(call built_from,connectors/python/native): | $(if $(filter file,$(origin PYTHON_INCLUDE)),peers)

$(NATIVE_MODULE): $(call objects_in,connectors/python/native) $(BUILD)/lib/libcol.a
	@mkdir -p $(@D)
	$(LINK_PLUGIN)

python: $(NATIVE_MODULE) ## Build the Python package in place, for PYTHONPATH=build/python
	@ln -sf $(abspath $(wildcard connectors/python/libcol/*.py)) $(<D)

# ---- DuckDB. DUCKDB_INCLUDE may name a folder that has duckdb.h and duckdb_extension.h. ----

DUCKDB_EXTENSION := $(BUILD)/duckdb/libcol.duckdb_extension
DUCKDB_SOURCE := duckdb@1.4.4
DUCKDB_SOURCE_SHA256 := 5bb967dcbcd517670ba5f169f238fb9d6787e53752c60ebe24386169d76941ed
DUCKDB_INCLUDE = $(CACHE)/$(DUCKDB_SOURCE)
DUCKDB_PLATFORM = linux_$(if $(findstring x86_64,$(shell $(CC) -dumpmachine)),amd64,arm64)

$(call built_from,connectors/duckdb): HOST_FLAGS = -O3 -isystem $(DUCKDB_INCLUDE) -DDUCKDB_EXTENSION_NAME=libcol
$(call built_from,connectors/duckdb): | $$(DUCKDB_INCLUDE)/duckdb_extension.h

%/$(DUCKDB_SOURCE)/duckdb_extension.h:
	@$(call require,npm,DuckDB's headers)
	@echo "Fetching DuckDB's headers from npm into $(@D)"
	@mkdir -p $(@D) && cd $(@D) && tarball=$$(npm pack --silent $(DUCKDB_SOURCE)) && \
	    echo "$(DUCKDB_SOURCE_SHA256)  $$tarball" | sha256sum --check --quiet && \
	    tar -xzf $$tarball --strip-components=5 \
	        $(addprefix package/src/duckdb/src/include/,duckdb.h duckdb_extension.h) && rm $$tarball

# DuckDB reads the last 512 bytes: eight fields of 32, last one first, then an empty signature.
$(DUCKDB_EXTENSION): $(call objects_in,connectors/duckdb) $(BUILD)/lib/libcol.a
	@mkdir -p $(@D)
	$(LINK_PLUGIN)
	printf '%96s%-32s%-32s%-32s%-32s%-288s' '' C_STRUCT v$(VERSION) v1.2.0 $(DUCKDB_PLATFORM) 4 | \
	    tr ' ' '\0' >>$@

duckdb: $(DUCKDB_EXTENSION) ## Build the DuckDB extension

test-connectors: peers node-peers ## Test the connectors in DuckDB, Polars, pyarrow and Spark
	@$(install_packages) interop
	+@$(SUBMAKE) -s all python duckdb
	@COL_NODE_PEERS=$(NODE_PEERS) $(PYTEST) -o pythonpath=tests/interop tests/connectors

.PHONY: bench-join
bench-join: peers ## Time a join in DuckDB with our row estimates and without
	+@$(SUBMAKE) -s python duckdb
	@$(WITH_LIBCOL) $(PYTHON) -m bench.join $(DUCKDB_EXTENSION)
