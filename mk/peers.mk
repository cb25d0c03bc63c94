# Other implementations, to trade files with and to race against. They go in the user's cache,
# where all checkouts share them. Each stamp is named for its list, so a new list installs again.

CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/libcol
PEERS := $(CACHE)/peers
NODE_PEERS := $(CACHE)/node
PYTHON := $(PEERS)/bin/python
WITH_PEERS := PATH="$(PEERS)/bin:$$PATH"

CONDA_PACKAGES := python=3.12 python-duckdb=1.5 polars=1.44 pyarrow=25 orc=2.3 pyspark=4.1 \
    numpy pandas pytz pip setuptools pytest mypy=1.20 ruff=0.16
NPM_PACKAGES := chdb@3.4.0 @duckdb/node-api@2.0.0-r.1

stamp = .installed-$(firstword $(shell echo '$(1)' | cksum))
require = command -v $(1) >/dev/null || \
    { echo "$(1) is not on PATH. Install it: it fetches $(2)." >&2; exit 1; }

.PHONY: peers node-peers
peers: $(PEERS)/$(call stamp,$(CONDA_PACKAGES)) ## Fetch Arrow, liborc, Spark, DuckDB and Polars
node-peers: $(NODE_PEERS)/$(call stamp,$(NPM_PACKAGES))

$(PEERS)/.installed-%:
	@$(call require,micromamba,the peers from conda-forge)
	@echo "Fetching from conda-forge into $(PEERS): $(CONDA_PACKAGES)"
	@micromamba $(if $(wildcard $(PEERS)/conda-meta),install,create) -y -q -p $(PEERS) \
	    -c conda-forge $(CONDA_PACKAGES)
	@touch $@

$(NODE_PEERS)/.installed-%:
	@$(call require,npm,ClickHouse and DuckDB 2.0)
	@echo "Fetching from npm into $(NODE_PEERS): $(NPM_PACKAGES)"
	@mkdir -p $(NODE_PEERS)
	@npm install --prefix $(NODE_PEERS) --ignore-scripts --no-audit --no-fund $(NPM_PACKAGES)
	@touch $@
