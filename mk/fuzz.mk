FUZZ_CC ?= clang
FUZZ_SECONDS ?= 60
FUZZ_FLAGS := -O0 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all
export FUZZER := $(BUILD)/fuzz/fuzzer
FUZZED := $(patsubst %.c,$(BUILD)/fuzz/%.o,$(filter-out %/main.c,$(SOURCES)) $(wildcard tests/fuzz/*.c))

# The linker's options for the functions that these files have a stand-in for.
wrapped = $(shell sed -n 's/^WRAP(\(.*\));$$/-Wl,--wrap=\1/p' $(1))

.PHONY: fuzz

fuzz:
	@scripts/packages install build python fuzz
	@$(MAKE) -s $(IN_PARALLEL) $(FUZZER)
	@$(PYTHON) -m tests.fuzz --seconds $(FUZZ_SECONDS) $(TARGET)

$(BUILD)/fuzz/%.o: %.c | libraries
	@mkdir -p $(@D)
	$(FUZZ_CC) $(KM_CPPFLAGS) $(CPPFLAGS) $(KM_CFLAGS) -MMD -MP -c $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -o $@ $<

$(FUZZER): $(FUZZED) $(BUILD)/obj/embedded.o
	$(FUZZ_CC) $(KM_CFLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer $(call wrapped,tests/fuzz/*.c) $(LDFLAGS) -o $@ $^ \
	    $(KM_LDLIBS) $(LDLIBS)
