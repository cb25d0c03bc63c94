# SKIP='lint interop' leaves jobs out.

CHECKS := test test-cpus lint test-clang sanitize interop test-install

.PHONY: check
check: ## Run all that CI runs, with warnings as errors
	+@for job in $(filter-out $(SKIP),$(CHECKS)); do \
	    echo "==== make $$job" && start=$$(date +%s) && \
	    $(MAKE) --no-print-directory WERROR=1 $$job || exit; \
	    echo "==== make $$job took $$(($$(date +%s) - start)) s"; \
	done
