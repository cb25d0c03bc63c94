GENERATE := $(BUILD)/bench/generate

$(BUILD)/obj/bench/%.o: bench/%.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(GENERATE): $(call objects_in,bench/generate)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lm -o $@
