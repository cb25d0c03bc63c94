# BENCH='main load-wide --runs 9' chooses what to run; BENCH=--help says more.

GENERATE := $(BUILD)/bench/generate
BENCH_PROGRAMS := $(GENERATE) $(BUILD)/bench/stopwatch $(BUILD)/bench/c_worker

$(BUILD)/obj/bench/%.o: bench/%.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(GENERATE): $(call objects_in,bench/generate)
$(BUILD)/bench/stopwatch: $(BUILD)/obj/bench/stopwatch.o
$(BUILD)/bench/c_worker: $(BUILD)/obj/bench/c_worker.o $(BUILD)/lib/libcol.a
$(BENCH_PROGRAMS):
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

HARNESS = $(WITH_LIBCOL) NODE_PATH=$(NODE_PEERS)/node_modules TZ=UTC \
    COMPILER='$(shell $(CC) --version | head -n 1), $(CFLAGS)' \
    $(PYTHON) -m bench --build $(BUILD) --cache $(CACHE)/bench

.PHONY: bench bench-docs
bench: peers node-peers ## Race against DuckDB, ClickHouse, Polars, Arrow and liborc
	@$(install_packages) samples
	+@$(SUBMAKE) -s all python duckdb $(BENCH_PROGRAMS)
	@$(HARNESS) $(BENCH)

bench-docs: peers ## Write the last figures into docs/benchmarks.md
	@$(HARNESS) --docs $(BENCH)
