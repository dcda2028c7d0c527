#include "forms.h"
#include "launch/process/naming.h"

#include "base/range.h"
#include "store/read/chunk_file.h"
#include "store/write/spool.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_LANES = 16,
};

struct cursor next_part(struct cursor *input)
{
    const uint8_t *end =
        input->left ? memmem(input->at, input->left, SEPARATOR, strlen(SEPARATOR)) : NULL;
    struct cursor part = cursor_split(input, end ? (size_t)(end - input->at) : input->left);
    cursor_take(input, end ? strlen(SEPARATOR) : 0);
    return part;
}

static FILE *create(const char *name)
{
    FILE *stream = fopen(name, "wb");
    if (!stream)
        abort();
    return stream;
}

void write_files(struct cursor input, const char *const names[])
{
    for (; *names; names++) {
        struct cursor part = next_part(&input);
        unlink(*names);
        if (part.left == 0)
            continue;
        FILE *stream = create(*names);
        fwrite(part.at, 1, part.left, stream);
        fclose(stream);
    }
}

void write_recording(struct cursor input, const char *const names[])
{
    static struct chunk_file file;
    file.stream = create(names[0]);
    while (input.left > 0) {
        struct cursor part = next_part(&input);
        struct chunk_header header = {.kind = cursor_uint(&part, 1)};
        header.lane = cursor_uint(&part, 1);
        header.lane = header.lane == UINT8_MAX ? END_LANE : header.lane;
        header.stream = cursor_uint(&part, 1);
        header.sequence = cursor_uint(&part, 1);
        header.plain_size = cursor_uint(&part, 2);
        header.plain_size = min_u64(header.plain_size, part.left);
        chunk_file_write(&file, header, part.at, part.left);
    }
    fclose(file.stream);
}

void write_spool(struct cursor input, const char *const names[])
{
    struct destination destination;
    struct spool spool;
    struct error error;
    unlink(names[0]);
    unlink(names[1]);
    if (!destination_init(&destination, names[1], "fuzzer", 0, &error) ||
        !spool_create(&spool, names[0], &destination, 1, &error))
        abort();
    for (size_t i = 0; i < MOST_LANES && input.left > 0; i++) {
        struct cursor part = next_part(&input);
        uint64_t size = max_u64(min_u64(cursor_uint(&part, 4), LANE_MAX_SIZE), sizeof(struct lane));
        struct lane *lane = spool_add_lane(&spool, 0, 0, size, &error);
        if (!lane)
            abort();
        cursor_take(&part, sizeof lane->index);
        if (part.left)
            memcpy((uint8_t *)lane + offsetof(struct lane, kind), part.at,
                   min_u64(part.left, lane->size - offsetof(struct lane, kind)));
    }
    spool_release(&spool);
}
