# The crash test stands between the library and each system call that changes the disk.
CRASH_POINTS := mkdir open write rename renameat2 link unlink rmdir fsync syncfs
$(BUILD)/tests/table/crash_test: TEST_LDFLAGS += $(CRASH_POINTS:%=-Wl,--wrap=%)
