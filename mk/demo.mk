.PHONY: demo
demo: ## Install what is missing, load a generated search log, and query it
	@$(install_packages)
	@echo "Building the library and the tools..."
	+@$(SUBMAKE) -s all $(GENERATE)
	@scripts/demo $(BUILD)
