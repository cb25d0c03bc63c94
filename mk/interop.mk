# PYTEST_ARGS='-k corpus' narrows test-peers or test-connectors.

WITH_LIBCOL = $(WITH_PEERS) COL_BIN=$(abspath $(BUILD)/bin) PYTHONPATH=$(abspath $(BUILD)/python)
PYTEST = $(WITH_LIBCOL) $(PYTHON) -m pytest -q $(PYTEST_ARGS)

.PHONY: interop test-peers
interop: ## Run test-peers, then test-connectors
	+@$(SUBMAKE) test-peers
	+@$(SUBMAKE) test-connectors

test-peers: peers ## Trade files and answers with pyarrow, liborc, DuckDB and Spark
	@$(install_packages) test interop samples
	+@$(SUBMAKE) -s all python
	@$(PYTEST) tests/interop
