SANITIZE := -O0 -g -U_FORTIFY_SOURCE -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZED := $(SOURCES:%.c=$(BUILD)/asan/%.o) $(BUILD)/asan/embedded.o
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/asan/%.o,$(wildcard tests/unit/support/*.c))
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(sort $(wildcard tests/unit/test_*.c)))
RUN_TESTS = KMEDIC="$${KMEDIC:-$(BUILD)/kmedic}" $(PYTHON) scripts/run_tests.py $(BUILD) --unit $(UNIT_TESTS)

.PHONY: unit check test

unit: $(UNIT_TESTS)
	@$(RUN_TESTS)

check:
	@scripts/packages install build python check
	@$(MAKE) -s $(IN_PARALLEL) all $(UNIT_TESTS)
	@$(RUN_TESTS) --together tests/cli tests/screen

test:
	@scripts/packages install build python check kafka ssh logins deb fuzz
	@$(MAKE) -s $(IN_PARALLEL) all $(UNIT_TESTS) $(BUILD)/journal_fault.so $(FUZZER)
	@$(RUN_TESTS) --together tests/cli tests/screen tests/ssh tests/fuzz --in-turn tests/e2e

$(BUILD)/journal_fault.so: tests/support/journal_fault.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE $(KM_CFLAGS) -shared -fPIC -o $@ $<

$(BUILD)/asan/%.o: %.c | libraries
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZE) -o $@ $<

$(BUILD)/asan/kmedic: $(SANITIZED)
	$(CC) $(KM_CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(KM_LDLIBS) $(LDLIBS)

$(BUILD)/asan/libkmedic.a: $(filter-out %/main.o,$(SANITIZED)) $(UNIT_SUPPORT)
	$(RM) $@
	$(AR) rcs $@ $^

$(BUILD)/unit/%: $(BUILD)/asan/tests/unit/%.o $(BUILD)/asan/libkmedic.a
	@mkdir -p $(@D)
	$(CC) $(KM_CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(KM_LDLIBS) $(shell $(PKG_CONFIG) --libs cmocka) $(LDLIBS)
