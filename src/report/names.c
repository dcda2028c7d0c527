#include "report/names.h"

#include "base/app/alloc.h"
#include "formats/json.h"
#include "store/format/hash.h"

#include <stdlib.h>
#include <string.h>

struct name {
    const char *text;
    uint32_t number, in_page;
};

uint32_t names_add(struct names *names, const char *text)
{
    if (!text)
        return 0;
    size_t length = strlen(text);
    uint64_t key = checksum_of(text, length);
    struct name *name = idmap_get(&names->by_text, key);
    if (!name) {
        name = pool_take(&names->pool, sizeof *name);
        *APPEND(names->items, names->count) = name;
        *name = (struct name){pool_copy(&names->pool, text, length), .number = names->count};
        require_memory(idmap_put(&names->by_text, key, name));
    }
    return name->number;
}

uint32_t names_use(struct names *names, uint32_t name)
{
    if (name == 0)
        return 0;
    struct name *used = names->items[name - 1];
    if (!used->in_page) {
        *APPEND(names->used, names->used_count) = used;
        used->in_page = (uint32_t)names->used_count;
    }
    return used->in_page;
}

void names_write(const struct names *names, const char *key)
{
    json_begin_array(key);
    json_text(NULL, "");
    for (size_t i = 0; i < names->used_count; i++)
        json_text(NULL, names->used[i]->text);
    json_end_array();
}

void names_free(struct names *names)
{
    idmap_free(&names->by_text);
    free(names->items);
    free(names->used);
    pool_free(&names->pool);
}
