/* usage: load dfs|dfs-async|array|array-async|clock CALLS THREADS
 * Reads one byte at a time, or only the clock twice, for the benchmark. */
#include "../../programs/plain/cases.h"
#include "api.h"

#include <time.h>

static handle_t container;
static dfs_t *dfs;
static const char *mode;

static void *work(void *numbers)
{
    char name[] = {(char)('a' + __atomic_fetch_add((int *)numbers, 1, __ATOMIC_RELAXED)), 0}, byte;
    dfs_handle_t *file;
    handle_t array, queue;
    oid_t id;
    event_t own_event, *event = strstr(mode, "async") ? &own_event : NULL, *done;
    require(!dfs_open(dfs, NULL, name, S_IFREG | 0600, O_RDWR | O_CREAT, 0, 0, NULL, &file) &&
            !dfs_write(dfs, file, SGL(data, sizeof data), 0, NULL) && !dfs_obj2id(file, &id) &&
            !daos_array_open_with_attr(container, id, NO_TX, OPEN_RW, 1, 1 << 20, &array, NULL) &&
            !daos_eq_create(&queue) && !daos_event_init(&own_event, queue, NULL));
    sgl_t *list = SGL(&byte, 1);
    range_t range = {0, 1};
    ranges_t ranges = {.count = 1, .items = &range};
    struct timespec now;
    uint64_t size;
    for (long i = 0, calls = atol(argument); i < calls; i++) {
        range.start = (uint64_t)i % sizeof data;
        require(*mode == 'd' ? !dfs_read(dfs, file, list, range.start, &size, event)
                : *mode == 'a'
                    ? !daos_array_read(array, NO_TX, &ranges, list, event)
                    : clock_gettime(CLOCK_MONOTONIC, &now) + clock_gettime(CLOCK_MONOTONIC, &now) ==
                          0);
        require(!event || daos_eq_poll(queue, 1, WAIT, 1, &done) == 1);
    }
    require(!dfs_release(file) && !daos_array_close(array, NULL) && !daos_eq_destroy(queue, 0));
    return NULL;
}

int main(int argc, char **argv)
{
    require(argc == 4);
    program = argv[0], mode = argv[1], argument = argv[2];
    require(!dfs_init() && !dfs_connect("pool", NULL, "load", O_RDWR | O_CREAT, NULL, &dfs) &&
            !dfs_cont_get(dfs, &container));
    in_threads(atoi(argv[3]), work, &(int){0});
    return dfs_cont_put(dfs, container) || dfs_disconnect(dfs) || dfs_fini();
}
