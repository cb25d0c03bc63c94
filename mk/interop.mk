# PYTEST_ARGS='-k corpus' narrows the run.

WITH_LIBCOL = $(WITH_PEERS) COL_BIN=$(abspath $(BUILD)/bin) PYTHONPATH=$(abspath $(BUILD)/python)
PYTEST = $(WITH_LIBCOL) $(PYTHON) -m pytest -q $(PYTEST_ARGS)

.PHONY: interop
interop: peers ## Trade files with pyarrow, liborc and Spark
	@$(install_packages) test interop samples
	+@$(SUBMAKE) -s all
	@$(PYTEST) tests/interop
