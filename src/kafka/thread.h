/* Threads for library calls that cannot be given a deadline. */
#pragma once

#include "base/base.h"

/* Runs a function on a thread that nobody joins and that takes no signal. False if it could not start. */
bool thread_detach(void *(*run)(void *), void *argument);
