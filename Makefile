# CC, CFLAGS, CPPFLAGS, LDFLAGS and LDLIBS belong to the builder; what kmedic needs is in KM_*.
VERSION := 0.1.0
BUILD ?= build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

MODULES := ncursesw rdkafka libcjson yaml-0.1 libssl libcrypto
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes -Wstrict-prototypes -Wwrite-strings -Wvla
KM_CPPFLAGS := -Isrc -D_GNU_SOURCE -DKMEDIC_VERSION='"$(VERSION)"' $(shell $(PKG_CONFIG) --cflags $(MODULES))
KM_CFLAGS := -std=c11 -pthread $(WARNINGS)
KM_LDLIBS := $(shell $(PKG_CONFIG) --libs $(MODULES)) -lm
SANITIZE := -O0 -g -fsanitize=address,undefined -fno-sanitize-recover=all

SOURCES := $(sort $(wildcard src/*/*.c src/*/*/*.c))
EMBEDDED := $(sort $(wildcard runbooks/*.yaml))
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o) $(BUILD)/obj/embedded.o
SANITIZED := $(SOURCES:%.c=$(BUILD)/asan/%.o) $(BUILD)/asan/embedded.o
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/asan/%.o,$(wildcard tests/unit/support/*.c))
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))

COMPILE = $(CC) $(KM_CPPFLAGS) $(CPPFLAGS) $(KM_CFLAGS) -MMD -MP -c

.PHONY: all unit clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/kmedic

$(BUILD)/kmedic: $(OBJECTS)
	$(CC) $(KM_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(KM_LDLIBS) $(LDLIBS)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(CFLAGS) -o $@ $<

$(BUILD)/asan/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZE) -o $@ $<

$(BUILD)/embedded.c: scripts/embed $(EMBEDDED)
	@mkdir -p $(@D)
	scripts/embed $(EMBEDDED) >$@

$(BUILD)/obj/embedded.o $(BUILD)/asan/embedded.o: $(BUILD)/embedded.c
	@mkdir -p $(@D)
	$(COMPILE) -o $@ $<

$(BUILD)/asan/libkmedic.a: $(filter-out %/main.o,$(SANITIZED)) $(UNIT_SUPPORT)
	$(RM) $@
	$(AR) rcs $@ $^

$(BUILD)/unit/%: $(BUILD)/asan/tests/unit/%.o $(BUILD)/asan/libkmedic.a
	@mkdir -p $(@D)
	$(CC) $(KM_CFLAGS) $(SANITIZE) -o $@ $^ $(KM_LDLIBS) $(shell $(PKG_CONFIG) --libs cmocka)

unit: $(UNIT_TESTS)
	@set -e; for test in $^; do $$test; done

clean:
	$(RM) -r $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
