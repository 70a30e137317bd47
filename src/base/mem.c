#include "base/mem.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void (*_Atomic exit_hook)(void);

void die_set_hook(void (*hook)(void))
{
    exit_hook = hook;
}

void die(const char *reason)
{
    void (*hook)(void) = exit_hook;
    if (hook)
        hook();
    fprintf(stderr, "kmedic: %s\n", reason);
    abort();
}

static void *checked(void *memory)
{
    if (!memory)
        die("out of memory");
    return memory;
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *memory, size_t size)
{
    return checked(realloc(memory, size ? size : 1));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}
