THREAD_FLAGS := -O0 -g1 -fsanitize=thread
THREADED := $(patsubst %.c,$(BUILD)/tsan/%.o,$(SOURCES) tests/support/c11_threads.c) $(BUILD)/obj/embedded.o
THREADED_SUPPORT := $(patsubst %.c,$(BUILD)/tsan/%.o,$(wildcard tests/unit/support/*.c))
RACES := $(abspath $(BUILD))/tsan/races

# The tests that run the poller, the log watcher, the drafter, the fetching of credentials and the runner.
THREADED_UNITS := $(patsubst %,$(BUILD)/tsan/unit/test_%,auth_sasl auth_tokens kafka_client logs ui_steering)
THREADED_TESTS := tests/screen/test_following_logs.py tests/screen/test_replay.py \
    tests/e2e/test_runbook_walk.py tests/e2e/test_console_resume.py tests/e2e/test_record.py \
    tests/e2e/test_logins.py::test_tokens_are_refreshed_and_their_logins_renewed \
    tests/e2e/test_logins.py::test_a_token_from_a_file_or_a_command \
    tests/e2e/test_logins.py::test_kerberos_renews_its_ticket_and_its_login

.PHONY: threads

# Reports go to files, since no test sees the standard error of a console or of a runner that it started.
threads:
	@scripts/packages install build python check kafka logins
	@$(MAKE) -s $(IN_PARALLEL) $(BUILD)/tsan/kmedic $(THREADED_UNITS)
	@$(RM) $(RACES).*
	@KMEDIC=$(BUILD)/tsan/kmedic TSAN_OPTIONS=log_path=$(RACES) \
	    $(PYTHON) scripts/run_tests.py $(BUILD)/tsan --unit $(THREADED_UNITS) --in-turn $(THREADED_TESTS); \
	    passed=$$?; ! grep -hs '' $(RACES).* && [ $$passed = 0 ]

$(BUILD)/tsan/%.o: %.c | libraries
	@mkdir -p $(@D)
	$(COMPILE) $(THREAD_FLAGS) -o $@ $<

$(BUILD)/tsan/kmedic: $(THREADED)
	$(CC) $(KM_CFLAGS) $(THREAD_FLAGS) $(LDFLAGS) -o $@ $^ $(KM_LDLIBS) $(LDLIBS)

$(BUILD)/tsan/unit/%: $(BUILD)/tsan/tests/unit/%.o $(filter-out %/main.o,$(THREADED)) $(THREADED_SUPPORT)
	@mkdir -p $(@D)
	$(CC) $(KM_CFLAGS) $(THREAD_FLAGS) $(LDFLAGS) -o $@ $^ $(KM_LDLIBS) $(shell $(PKG_CONFIG) --libs cmocka) $(LDLIBS)
