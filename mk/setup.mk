# What the machine needs. scripts/packages lists it by group.

JOBS ?= $(shell nproc 2>/dev/null || echo 1)

packages = CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' OBJCOPY='$(OBJCOPY)' scripts/packages
install_packages = $(packages) install build

# A job that installs packages then builds in a new make, since this one asked pkg-config too early.
# It uses every core unless -j was given. Start its recipe line with +, to share -j's slots.
SUBMAKE = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

$(PROTO_SOURCES) $(LIB_OBJECTS): | $(BUILD)/packages-found
$(BUILD)/packages-found:
	@$(packages) check build
	@mkdir -p $(@D) && touch $@

.PHONY: setup
setup: ## Install the Debian packages that building and testing need
	@$(install_packages) test
