#include "probe/storage/nesting.h"

#include "probe/storage/apis.h"

__thread struct nesting nesting;

uint8_t nesting_parent_of(enum io_api api)
{
    unsigned own = api_with_number(api)->layer, nearest = UINT8_MAX;
    uint8_t parent = 0;
    for (uint32_t open = nesting.open; open; open &= open - 1) {
        enum io_api other = __builtin_ctz(open);
        unsigned layer = api_with_number(other)->layer;
        if (layer > own && layer < nearest && nesting.calls[other]) {
            nearest = layer;
            parent = 1 + other;
        }
    }
    return parent;
}
