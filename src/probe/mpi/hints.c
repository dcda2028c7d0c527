#include "probe/mpi/hints.h"

#include "base/text/secrets.h"
#include "probe/storage/catalog.h"
#include "store/format/hash.h"

#include <stdio.h>

enum {
    KEY_SIZE = 257,
    LONGEST_VALUE = 255, /* the most that Open MPI has */
};

struct value {
    char text[LONGEST_VALUE + 1];
};

static struct value value_in(word info, const char *key)
{
    struct value value = {""};
    int is_set = false;
    if (info != mpi.no_info)
        (void)MPI(Info_get, info, (word)key, LONGEST_VALUE, (word)value.text, (word)&is_set);
    return value;
}

/* A program may set the same hints with every view. */
static bool is_repeat(const struct io_file *file, const char *row, size_t size)
{
    static _Atomic uint64_t recent[64];
    uint64_t checksum = checksum_of(row, size) + file->number;
    return atomic_exchange(&recent[checksum % COUNT_OF(recent)], checksum) == checksum;
}

/* A hint may be a key to some storage service. */
static char *put_masked(char *end, const char *key, const char *value)
{
    char pair[KEY_SIZE + sizeof(struct value)], masked[sizeof pair];
    snprintf(pair, sizeof pair, "%s=%s", key, value);
    mask_argument(&(struct masker){0}, pair, masked, sizeof masked);
    const char *kept = *value && strlen(masked) > strlen(key) ? masked + strlen(key) + 1 : "";
    end = mempcpy(end, kept, strnlen(kept, LONGEST_VALUE));
    *end = 0;
    return end + 1;
}

static void describe_each(const struct io_file *file, word keys, word given, word used)
{
    int count = 0;
    char row[KEY_SIZE + 2 * sizeof(struct value)] = "";
    if (keys == mpi.no_info || !MPI(Info_get_nkeys, keys, (word)&count))
        return;
    for (int i = 0; i < count && MPI(Info_get_nthkey, keys, (word)i, (word)row); i++) {
        struct value asked = value_in(given, row);
        char *end = put_masked(strchr(row, 0) + 1, row, asked.text);
        end = put_masked(end, row, value_in(used, row).text);
        if ((keys == given || !*asked.text) && !is_repeat(file, row, (size_t)(end - row)))
            catalog_add_fact((const uint64_t[NAME_WIDTH]){file->number, [NAME_KIND] = NAMES_HINT},
                             row, (size_t)(end - row));
    }
}

void hints_describe(const struct io_file *file, word handle, word info, bool wants_all)
{
    int saved_errno = errno;
    word given = mpi_handle(info), used = 0;
    bool has_used = MPI(File_get_info, handle, (word)&used);
    used = has_used ? mpi_handle(used) : mpi.no_info;
    describe_each(file, given, given, used);
    if (wants_all)
        describe_each(file, used, given, used);
    if (used != mpi.no_info)
        (void)MPI(Info_free, (word)&used);
    errno = saved_errno;
}
