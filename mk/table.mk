# The crash test stands between the library and each system call that changes the disk.
CRASH_POINTS := mkdir open write rename renameat2 link unlink rmdir fsync syncfs
$(BUILD)/tests/table/crash_test: TEST_LDFLAGS += $(CRASH_POINTS:%=-Wl,--wrap=%)

# The memory test fails each allocation, those that an arena would serve from its block included.
ALLOCATORS := malloc calloc realloc arena_alloc arena_zalloc arena_copy arena_strdup
$(BUILD)/tests/table/memory_test: TEST_LDFLAGS += $(ALLOCATORS:%=-Wl,--wrap=%)
