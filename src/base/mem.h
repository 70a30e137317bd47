/* Heap allocation that never returns NULL: running out of memory ends the process. */
#pragma once

#include "base/base.h"

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *memory, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));

/* Has what a large reply leaves behind used again, and not handed back and faulted in anew. */
void mem_reuse_large_blocks(void);

/* Runs the exit hook, prints the reason and ends the process. For states that no caller can recover from. */
_Noreturn void die(const char *reason);

/* Sets what `die` runs first, so that the console can restore the terminal. NULL removes it. */
void die_set_hook(void (*hook)(void));
/* Has `die` exit with what `status` returns, and not abort. Neither function may allocate. */
void die_set_status(int (*status)(const char *reason));
