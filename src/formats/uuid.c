#include "formats/uuid.h"

#include <string.h>
#include <xxhash.h>

struct uuid uuid_of_content(const void *content, size_t size)
{
    XXH128_canonical_t hash;
    XXH128_canonicalFromHash(&hash, XXH3_128bits(content, size));
    struct uuid uuid;
    memcpy(uuid.bytes, hash.digest, sizeof uuid.bytes);
    /* RFC 9562: version 8 (custom), variant 2. */
    uuid.bytes[6] = (uuid.bytes[6] & 0x0f) | 0x80;
    uuid.bytes[8] = (uuid.bytes[8] & 0x3f) | 0x80;
    return uuid;
}
