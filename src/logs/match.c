/* The text is sampled a word of eight bytes at every fourth byte. Wherever a phrase lies, one sample falls
 * on one of four neighbouring words of it, so those four are in a hash table and most samples miss. */
#include "logs/match.h"

#include "base/mem.h"

#include <pthread.h>
#include <string.h>

enum {
    WORD = sizeof(uint64_t),
    STRIDE = SHORTEST_PHRASE - WORD + 1,
    HASH_BITS = 14,
    MOST_ANCHORS = 256 * STRIDE,
};

typedef struct Anchor {
    uint64_t word;
    const Signature *signature;
    uint16_t offset, length; /* of the word in the phrase, and of the phrase */
    uint16_t next;           /* in its bucket, or 0 */
} Anchor;

static Anchor anchors[MOST_ANCHORS + 1];
static uint16_t buckets[1 << HASH_BITS];

static uint64_t word_at(const char *text)
{
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return word;
}

static size_t hash(uint64_t word)
{
    return (size_t)(word * UINT64_C(0x9E3779B97F4A7C15) >> (64 - HASH_BITS));
}

static void index_signatures(void)
{
    uint16_t count = 0;
    for (size_t i = 0; i < signature_count; i++) {
        const Signature *signature = &signature_table[i];
        size_t length = strlen(signature->phrase);
        if (length < SHORTEST_PHRASE || count == MOST_ANCHORS)
            die("the table of log signatures does not fit its index");
        /* The middle of a phrase is rarer than its ends, which many share: "Exception". */
        size_t first = (length - SHORTEST_PHRASE) / 2;
        for (size_t offset = first; offset < first + STRIDE; offset++) {
            uint64_t word = word_at(signature->phrase + offset);
            anchors[++count] =
                (Anchor){word, signature, (uint16_t)offset, (uint16_t)length, buckets[hash(word)]};
            buckets[hash(word)] = count;
        }
    }
}

static bool is_deeper(const Signature *signature, const Signature *other)
{
    if (!other || signature->cause != other->cause)
        return !other || signature->cause < other->cause;
    return signature < other;
}

/* False if the message is to be ignored. */
static bool note(Match *match, const Signature *signature)
{
    match->resolves |= signature->resolves;
    match->context |= signature->weight == CONTEXT;
    match->unexplained |= signature->weight == UNEXPLAINED;
    if (signature->weight < WEIGHT_COUNT && is_deeper(signature, match->deepest))
        match->deepest = signature;
    if (signature->weight < WEIGHT_COUNT && signature->cause == CAUSE_LOG_DIR_OFFLINE)
        match->log_dir = signature;
    return signature->weight != IRRELEVANT;
}

static bool lies_at(const Anchor *anchor, const char *text, size_t length, size_t at)
{
    const Signature *signature = anchor->signature;
    return at >= anchor->offset && at - anchor->offset + anchor->length <= length &&
           memcmp(text + at - anchor->offset, signature->phrase, anchor->length) == 0 &&
           (!signature->with || strstr(text, signature->with));
}

Match match_signatures(const char *text, size_t length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_signatures);

    Match match = {0};
    for (size_t at = 0; at + WORD <= length; at += STRIDE) {
        uint64_t word = word_at(text + at);
        for (uint16_t i = buckets[hash(word)]; i; i = anchors[i].next)
            if (anchors[i].word == word && lies_at(&anchors[i], text, length, at) &&
                !note(&match, anchors[i].signature))
                return (Match){0};
    }
    return match;
}
