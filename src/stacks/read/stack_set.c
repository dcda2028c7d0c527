#include "stacks/read/stack_set.h"

#include "base/app/alloc.h"
#include "stacks/read/elf_lookup.h"
#include "stacks/read/user_code.h"
#include "store/read/rows.h"

#include <inttypes.h>
#include <stdlib.h>

struct adding {
    struct stack_set *set;
    const struct stream *stream;
    struct idmap frames; /* by their numbers */
};

static uint64_t key_of(uint64_t first, uint64_t second)
{
    return checksum_of((uint64_t[]){first, second}, 2 * sizeof first);
}

static struct source_line take_line(struct pool *pool, struct cursor *texts, uint64_t line)
{
    const char *function = cursor_text(texts), *path = cursor_text(texts);
    return (struct source_line){pool_copy(pool, function, strlen(function)),
                                pool_copy(pool, path, strlen(path)), line};
}

static struct code_place *place_of(struct stack_set *set, const uint64_t fields[],
                                   struct cursor tail)
{
    bool is_python = fields[STACK_ROW_KIND] == ROW_OF_PYTHON;
    uint64_t key = key_of(is_python ? checksum_of(tail.at, tail.left) : fields[STACK_ROW_MODULE],
                          fields[STACK_ROW_PLACE]);
    struct code_place *place = idmap_get(&set->places, key);
    if (place)
        return place;
    require_memory(idmap_put(&set->places, key, place = pool_take(&set->pool, sizeof *place)));
    *place = (struct code_place){fields[STACK_ROW_KIND],
                                 pool_copy(&set->pool, tail.at, is_python ? 0 : tail.left),
                                 fields[STACK_ROW_MODULE], .address = fields[STACK_ROW_PLACE]};
    if (is_python) {
        place->lines = pool_take(&set->pool, sizeof *place->lines);
        place->lines[place->line_count++] = take_line(&set->pool, &tail, place->address);
        place->is_stored = true;
    }
    return place;
}

static bool add_stack(struct adding *work, uint64_t number, struct cursor numbers)
{
    struct stack_set *set = work->set;
    const struct code_place *places[DEEPEST_STACK];
    size_t count = 0;
    for (; numbers.left && count < DEEPEST_STACK; count++)
        if (!(places[count] = idmap_get(&work->frames, cursor_varint(&numbers))))
            return true; /* a chunk is missing, which is said elsewhere */
    if (count == 0 || numbers.left || numbers.failed)
        return false;
    uint64_t key = checksum_of(places, count * sizeof(void *));
    struct stack *stack = idmap_get(&set->stacks, key);
    if (!stack) {
        stack = pool_take(&set->pool, sizeof *stack + count * sizeof(void *));
        memcpy(stack->places, places, count * sizeof(void *));
        stack->count = count;
        require_memory(idmap_put(&set->stacks, key, stack));
    }
    require_memory(idmap_put(&set->by_number, key_of(work->stream->id, number), stack));
    return true;
}

static bool take_stack_row(const uint64_t fields[], struct cursor tail, void *context)
{
    struct adding *work = context;
    if (fields[STACK_ROW_KIND] == ROW_OF_STACK)
        return add_stack(work, fields[STACK_ROW_NUMBER], tail);
    if (fields[STACK_ROW_KIND] >= STACK_ROW_KINDS || tail.left == 0)
        return tail.left > 0 || fields[STACK_ROW_KIND] != ROW_OF_PYTHON;
    require_memory(
        idmap_put(&work->frames, fields[STACK_ROW_NUMBER], place_of(work->set, fields, tail)));
    return true;
}

void stack_set_add(struct stack_set *set, const struct stream *stream)
{
    struct adding work = {set, .stream = stream};
    stream_each_row(set->recording, stream, CHUNK_STACKS, take_stack_row, &work);
    idmap_free(&work.frames);
}

const struct stack *stack_set_find(const struct stack_set *set, const struct stream *stream,
                                   uint64_t number)
{
    return number ? idmap_get(&set->by_number, key_of(stream->id, number)) : NULL;
}

static bool take_symbol(const uint64_t fields[], struct cursor tail, void *context)
{
    struct stack_set *set = context;
    struct code_place *place =
        idmap_get(&set->places, key_of(fields[SYMBOL_MODULE], fields[SYMBOL_PLACE]));
    if (!place || place->is_stored)
        return true;
    struct source_line lines[DEEPEST_STACK];
    size_t count = 0;
    for (; tail.left && count < DEEPEST_STACK; count++) {
        uint64_t line = cursor_varint(&tail);
        lines[count] = take_line(&set->pool, &tail, line);
    }
    place->lines = pool_copy(&set->pool, lines, count * sizeof *lines);
    place->line_count = count;
    place->is_stored = count > 0;
    return !tail.failed;
}

static int compare_places(const void *left, const void *right)
{
    const struct code_place *a = *(struct code_place *const *)left,
                            *b = *(struct code_place *const *)right;
    return a->identity != b->identity ? (a->identity > b->identity) - (a->identity < b->identity)
                                      : (a->address > b->address) - (a->address < b->address);
}

static void look_up_rest(struct stack_set *set, enum naming naming)
{
    struct code_place **places = xcalloc(set->places.count, sizeof(struct code_place *));
    size_t count = 0, position = 0;
    for (struct code_place *place; (place = idmap_next(&set->places, &position));)
        if (!place->is_stored && (place->identity & 1 || naming == NAMING_AT_ONCE))
            places[count++] = place;
    qsort(places, count, sizeof(struct code_place *), compare_places);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && places[end]->identity == places[first]->identity)
            end++;
        elf_look_up(places + first, end - first, &set->pool);
    }
    free(places);
}

char *site_text(const struct code_place *place, const struct source_line *line)
{
    const char *module = basename(place->module);
    return line && *line->path ? xformat("%s:%" PRIu64, line->path, line->line)
           : line && *line->function
               ? xformat("%s (%s+0x%" PRIx64 ")", line->function, module, place->address)
               : xformat("%s+0x%" PRIx64, module, place->address);
}

/* Where a stack has none of the user's code, what called libc tells most. */
enum fitness {
    LIBC_CODE,
    OTHER_NATIVE,
    OTHER_PYTHON,
    USERS_CODE,
};

static enum fitness fitness_for_site(const struct code_place *place, const struct source_line *line)
{
    if (is_users_line(place, line))
        return USERS_CODE;
    if (place->kind == ROW_OF_PYTHON)
        return OTHER_PYTHON;
    return strncmp(basename(place->module), "libc.so", 7) == 0 ? LIBC_CODE : OTHER_NATIVE;
}

static void choose_site(struct stack *stack, struct pool *pool)
{
    static const struct source_line unnamed = {"", "", 0};
    const struct code_place *place = stack->places[0];
    const struct source_line *line = &unnamed;
    int best = -1;
    for (size_t i = 0; i < stack->count && best < USERS_CODE; i++) {
        const struct code_place *each = stack->places[i];
        for (size_t k = 0; k < max_u64(each->line_count, 1); k++) {
            const struct source_line *its = each->line_count ? &each->lines[k] : &unnamed;
            int fitness = fitness_for_site(each, its);
            if (fitness > best)
                best = fitness, place = each, line = its;
        }
    }
    char *site = site_text(place, line);
    stack->site = pool_copy(pool, site, strlen(site));
    stack->function = line->function;
    free(site);
}

void stack_set_name(struct stack_set *set, enum naming naming)
{
    struct recording *recording = set->recording;
    for (size_t i = 0; set->places.count && i < recording->stream_count; i++)
        if (recording->streams[i].is_symbols)
            stream_each_row(recording, &recording->streams[i], CHUNK_SYMBOLS, take_symbol, set);
    look_up_rest(set, naming);
    size_t position = 0;
    for (struct stack *stack; (stack = idmap_next(&set->stacks, &position));)
        choose_site(stack, &set->pool);
}

void stack_set_free(struct stack_set *set)
{
    idmap_free(&set->places);
    idmap_free(&set->stacks);
    idmap_free(&set->by_number);
    pool_free(&set->pool);
}
