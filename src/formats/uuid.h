/* XRT tells device images apart by UUID. Ours follow from the content, so builds repeat. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct uuid {
    uint8_t bytes[16];
};

struct uuid uuid_of_content(const void *content, size_t size);
