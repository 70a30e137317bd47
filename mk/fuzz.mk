FUZZ_CC ?= clang
FUZZ_SECONDS ?= 60
FUZZ_FLAGS := -O0 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all
export FUZZER := $(BUILD)/fuzz/fuzzer
FUZZED := $(patsubst %.c,$(BUILD)/fuzz/%.o,$(filter-out %/main.c,$(SOURCES)) $(wildcard tests/fuzz/*.c))

# The functions for which tests/fuzz has a stand-in.
WRAPPED = $(shell sed -n 's/^WRAP(\(.*\));$$/\1/p' tests/fuzz/*.c)

.PHONY: fuzz

fuzz:
	@scripts/packages install build python fuzz
	@$(MAKE) -s $(IN_PARALLEL) $(FUZZER)
	@$(PYTHON) -m tests.fuzz --seconds $(FUZZ_SECONDS) $(TARGET)

$(BUILD)/fuzz/%.o: %.c | libraries
	@mkdir -p $(@D)
	$(FUZZ_CC) $(KM_CPPFLAGS) $(CPPFLAGS) $(KM_CFLAGS) -MMD -MP -c $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -o $@ $<

$(FUZZER): $(FUZZED) $(BUILD)/obj/embedded.o
	$(FUZZ_CC) $(KM_CFLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer $(WRAPPED:%=-Wl,--wrap=%) $(LDFLAGS) -o $@ $^ \
	    $(KM_LDLIBS) $(LDLIBS)
