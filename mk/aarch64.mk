# The unit tests, cross-built for AArch64 and run under qemu-user. Needs Debian's apt sources.

ARM_ROOT = $(CACHE)/arm64
ARM_LIB = $(ARM_ROOT)/usr/lib/aarch64-linux-gnu
ARM_BUILD := $(BUILD)/aarch64
QEMU = qemu-aarch64 -L $(ARM_ROOT)

.PHONY: test-aarch64
test-aarch64: ## Cross-build the unit tests for AArch64, and run them under qemu
	@$(install_packages) test aarch64
	@test -e $(ARM_ROOT)/.installed || { scripts/arm64-libraries $(ARM_ROOT) && touch $(ARM_ROOT)/.installed; }
	@mkdir -p $(ARM_BUILD)/emulated
	@for tool in $(notdir $(TOOLS)); do \
	    printf '#!/bin/sh\nexec $(QEMU) %s "$$@"\n' $(abspath $(ARM_BUILD))/bin/$$tool \
	        >$(ARM_BUILD)/emulated/$$tool && chmod +x $(ARM_BUILD)/emulated/$$tool; \
	done
	+@PKG_CONFIG_LIBDIR=$(ARM_LIB)/pkgconfig PKG_CONFIG_SYSROOT_DIR=$(ARM_ROOT) \
	    $(SUBMAKE) -s run-tests BUILD=$(ARM_BUILD) BIN_DIR=$(ARM_BUILD)/emulated RUNNER='$(QEMU)' \
	    CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar OBJCOPY=aarch64-linux-gnu-objcopy \
	    CPPFLAGS='-idirafter $(ARM_ROOT)/usr/include' PACKAGE_CFLAGS= \
	    LDFLAGS='-L$(ARM_LIB) -Wl,-rpath-link,$(ARM_LIB):$(ARM_ROOT)/lib/aarch64-linux-gnu'
