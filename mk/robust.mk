# Fault sweeps, fuzzing and large sizes. FUZZ='text sql' chooses targets, for FUZZ_SECONDS each.

FAULT_POINTS := malloc calloc realloc aligned_alloc strdup arena_alloc arena_zalloc arena_copy \
    arena_strdup read pread write open rename renameat2 fsync syncfs pthread_create
$(BUILD)/tests/robust/faults_test: TEST_LDFLAGS += $(FAULT_POINTS:%=-Wl,--wrap=%)

FUZZ ?= tail stripes runs lzo zone text sql partitions records
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ_CFLAGS := -O1 -g1 -fno-sanitize-recover=all -fsanitize=address,undefined,fuzzer-no-link

.PHONY: fuzz
fuzz: ## Fuzz each parser under ASan and UBSan; findings land in build/fuzz/findings
	@$(install_packages) test clang fuzz
	+@$(SUBMAKE) -s BUILD=$(BUILD)/fuzz CC='$(FUZZ_CC)' CFLAGS='$(FUZZ_CFLAGS)' $(FUZZ:%=fuzz-%)

$(BUILD)/fuzzer: $(call objects_in,tests/fuzz/driver) $(BUILD)/obj/tests/fuzz.a $(BUILD)/obj/internal.a
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer $^ $(LIBS) -lcmocka -o $@

fuzz-%: $(BUILD)/fuzzer
	@mkdir -p $(BUILD)/corpus/$* $(BUILD)/findings/$*
	@COL_FUZZ_TARGET=$* COL_FUZZ_SEEDS=$(BUILD)/corpus/$* $(FIXED_ADDRESSES) $< $(BUILD)/corpus/$* \
	    -max_total_time=$(FUZZ_SECONDS) -max_len=12000 -timeout=20 -malloc_limit_mb=256 \
	    -artifact_prefix=$(BUILD)/findings/$*/ >$(BUILD)/$*.log 2>&1 || { tail -n 60 $(BUILD)/$*.log; exit 1; }
	@echo "$*: $$(tail -n 1 $(BUILD)/$*.log)"

.PHONY: test-large
test-large: setup ## Try a 4 GB file, 2^32 rows and 2 GB of strings; needs 5 GB in $TMPDIR
	+@$(SUBMAKE) -s $(BUILD)/tests/large/sizes
	@scripts/run-tests $(BUILD)/tests/large/sizes
