#include "logs/digest.h"

#include "base/mem.h"

#include <stdlib.h>

LogDigest *log_digest_new(void)
{
    LogDigest *digest = xcalloc(1, sizeof *digest);
    atomic_init(&digest->references, 1);
    return digest;
}

const LogDigest *log_digest_retain(const LogDigest *digest)
{
    if (digest)
        atomic_fetch_add(&((LogDigest *)digest)->references, 1);
    return digest;
}

void log_digest_release(const LogDigest *digest)
{
    LogDigest *owned = (LogDigest *)digest;
    if (!owned || atomic_fetch_sub(&owned->references, 1) > 1)
        return;
    arena_free(&owned->arena);
    free(owned);
}

int64_t log_digest_other_errors(const LogDigest *digest)
{
    int64_t count = 0;
    for (size_t i = 0; digest && i < digest->files.count; i++)
        count += digest->files.items[i].other_errors.count;
    return count;
}
