# The unit tests, and the other builds that they run in. ONLY=text picks the tests under
# tests/text; ONLY=text/split picks by the start of a name.

.PHONY: test run-tests sanitize test-asan test-tsan test-clang test-cpus coverage

CHOSEN_TESTS = $(filter $(BUILD)/tests/$(ONLY)%,$(TESTS))

test: setup ## Install what is missing, then build and run the unit tests
	+@$(SUBMAKE) -s run-tests

run-tests: $(CHOSEN_TESTS) $(TOOLS)
	@JOBS=$(JOBS) RUNNER='$(RUNNER)' scripts/run-tests $(CHOSEN_TESTS)

test-cpus: setup ## Run the unit tests with the kernels of each CPU lesser than this one
	+@for cpu in baseline $$(grep -qs avx512bw /proc/cpuinfo && echo avx2); do \
	    echo "COL_CPU=$$cpu" && COL_CPU=$$cpu $(SUBMAKE) -s run-tests || exit; \
	done

test-clang: ## Run the unit tests as built by clang
	@$(install_packages) test clang
	+@$(SUBMAKE) -s all run-tests BUILD=$(BUILD)/clang CC=clang

# Sanitizers older than LLVM 18 and gcc 14 crash at random where the kernel randomises addresses
# widely. Some containers forbid turning that off.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)
# A finding must not look like a tool's own exit status 1.
SANITIZED = ASAN_OPTIONS=exitcode=66:allocator_may_return_null=1 \
    UBSAN_OPTIONS=exitcode=66:print_stacktrace=1 \
    TSAN_OPTIONS=halt_on_error=1:allocator_may_return_null=1 \
    $(SUBMAKE) -s run-tests RUNNER='$(FIXED_ADDRESSES)'
SANITIZED_CFLAGS := -O1 -g1 -fno-omit-frame-pointer -fno-sanitize-recover=all

sanitize: ## Run the unit tests under ASan with UBSan, then under TSan
	+@$(SUBMAKE) test-asan
	+@$(SUBMAKE) test-tsan

test-asan: setup
	+@$(SANITIZED) BUILD=$(BUILD)/asan \
	    CFLAGS='$(SANITIZED_CFLAGS) -fsanitize=address,undefined,float-cast-overflow'

test-tsan: setup
	+@$(SANITIZED) BUILD=$(BUILD)/tsan CFLAGS='$(SANITIZED_CFLAGS) -fsanitize=thread'

coverage: setup ## Show how many lines of libcol/ the unit tests run
	@find $(BUILD)/coverage -name '*.gcda' -delete 2>/dev/null || true
	+@$(SUBMAKE) -s run-tests BUILD=$(BUILD)/coverage CC=gcc \
	    CFLAGS='-O1 --coverage -fprofile-update=prefer-atomic'
	@scripts/coverage $(BUILD)/coverage
