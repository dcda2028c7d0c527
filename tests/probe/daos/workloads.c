/* usage: workloads NAME [CONTAINER]
 * Works on the pool "pool", in a container that it makes, and prints what DAOS told it. It is also
 * built as a plug-in. */
#include "../../programs/plain/cases.h"
#include "api.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <sys/wait.h>

#define ok(call) require((call) == 0)

enum {
    EVENTS = 4,
    MIB = 1 << 20,
};

static handle_t pool, container, queue;
static dfs_t *dfs;
static event_t events[EVENTS];
static char pattern[4 * MIB], room[16 * 4096];
static uint64_t got;

static const char *label(const char *suffix)
{
    static char text[100];
    snprintf(text, sizeof text, "%s%s", *argument ? argument : "cont", suffix);
    return text;
}

static void print_uuid(const char *name, const unsigned char *uuid)
{
    printf("%s ", name);
    for (int i = 0; i < 16; i++)
        printf("%s%02x", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", uuid[i]);
    puts("");
}

static void start(void)
{
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = (char)(i % 253);
    ok(dfs_init());
    ok(daos_eq_create(&queue));
    for (int i = 0; i < EVENTS; i++)
        ok(daos_event_init(&events[i], queue, NULL));
}

static void stop(void)
{
    for (int i = 0; i < EVENTS; i++)
        ok(daos_event_fini(&events[i]));
    ok(daos_eq_destroy(queue, 0));
    ok(dfs_fini());
}

static void make_container(const char *suffix, handle_t *handle, dfs_t **mounted)
{
    uuid_bytes uuid;
    ok(dfs_cont_create_with_label(pool, label(suffix), NULL, uuid, handle, mounted));
    print_uuid("container", uuid);
}

static void mount(void)
{
    uint64_t info[24] = {0};
    start();
    ok(daos_pool_connect2("pool", NULL, CONNECT_RW, &pool, info, NULL));
    print_uuid("pool", (unsigned char *)info);
    make_container("", &container, &dfs);
}

static void unmount(void)
{
    ok(dfs_umount(dfs));
    require(daos_pool_disconnect(pool, NULL) == -DER_BUSY);
    ok(daos_cont_close(container, NULL));
    ok(daos_cont_destroy2(pool, label(""), 1, NULL));
    ok(daos_pool_disconnect(pool, NULL));
    stop();
}

static dfs_handle_t *make_in(dfs_t *mounted, dfs_handle_t *folder, const char *name, mode_t type)
{
    dfs_handle_t *file;
    oid_t id;
    ok(dfs_open(mounted, folder, name, type | 0755, O_RDWR | O_CREAT, 0, 0, NULL, &file));
    ok(dfs_obj2id(file, &id));
    printf("object %s %" PRIu64 ".%" PRIu64 "\n", name, id.high, id.low);
    return file;
}

static dfs_handle_t *make(const char *name)
{
    return make_in(dfs, NULL, name, S_IFREG);
}

static oid_t object_id(uint64_t low, int type)
{
    oid_t id = {low, 7};
    ok(daos_obj_generate_oid2(container, &id, type, 0, 0, 0));
    printf("object - %" PRIu64 ".%" PRIu64 "\n", id.high, id.low);
    return id;
}

static void put(dfs_handle_t *file, size_t offset, size_t size)
{
    ok(dfs_write(dfs, file, SGL(pattern + offset, size), offset, NULL));
}

static void get(dfs_handle_t *file, size_t offset, size_t size, size_t expected)
{
    ok(dfs_read(dfs, file, SGL(room, size), offset, &got, NULL));
    require(got == expected && memcmp(room, pattern + offset, got) == 0);
}

static void reap(int count)
{
    for (event_t *event; count > 0; count--)
        require(daos_eq_poll(queue, 1, WAIT, 1, &event) == 1 && event->error == 0);
}

static int finish(event_t *event)
{
    bool is_done;
    ok(daos_event_test(event, WAIT, &is_done));
    return event->error;
}

static void blocking(void)
{
    dfs_handle_t *file = make("f"), *other;
    struct stat status;
    put(file, 0, 100);
    put(file, 100, 3 * MIB);
    get(file, 0, 4096, 4096);
    get(file, 3 * MIB, 4096, 100);
    get(file, 3 * MIB + 4096, 4096, 0);
    ranges_t scattered = {.count = 2, .items = (range_t[]){{0, 10}, {50, 20}}};
    require(dfs_readx(dfs, file, &scattered, SGL(room, 30), &got, NULL) == 0 && got == 30);
    ok(dfs_writex(dfs, file, &scattered, SGL(room, 30), NULL));
    require(dfs_get_size(dfs, file, &got) == 0 && got == 3 * MIB + 100);
    ok(dfs_punch(dfs, file, 1000, UINT64_MAX));
    require(dfs_ostat(dfs, file, &status) == 0 && status.st_size == 1000);
    ok(dfs_dup(dfs, file, O_RDWR, &other) || dfs_release(other) || dfs_release(file));
    ok(dfs_lookup(dfs, "/f", O_RDONLY, &other, NULL, NULL) || dfs_release(other));
    ok(dfs_stat(dfs, NULL, "f", &status));
}

static void overlapping(void)
{
    dfs_handle_t *file = make("f");
    iov_t buffers[EVENTS];
    sgl_t lists[EVENTS];
    uint64_t sizes[EVENTS];
    for (size_t i = 0; i < EVENTS; i++) {
        buffers[i] = (iov_t){pattern + i * 4096, 4096, 4096};
        lists[i] = (sgl_t){1, 0, &buffers[i]};
        ok(dfs_write(dfs, file, &lists[i], i * 4096, &events[i]));
    }
    reap(EVENTS);
    for (size_t i = 0; i < EVENTS; i++) {
        buffers[i] = (iov_t){room + i * 5000, 5000, 5000};
        ok(dfs_read(dfs, file, &lists[i], i * 5000, &sizes[i], &events[i]));
    }
    reap(EVENTS);
    require(sizes[2] == 5000 && sizes[3] == 1384 && memcmp(room, pattern, 4 * 4096) == 0);
    ok(dfs_release(file));
}

static void late_poll(void)
{
    dfs_handle_t *file = make("f");
    sgl_t *list = SGL(pattern, 4096);
    ok(dfs_write(dfs, file, list, 0, events));
    usleep(200000);
    reap(1);
    ok(dfs_release(file));
}

static void recreate(void)
{
    for (int life = 0; life < 3; life++) {
        dfs_handle_t *file = make("f");
        put(file, 0, 1000);
        ok(dfs_release(file) || dfs_remove(dfs, NULL, "f", false, NULL));
    }
}

static void names(void)
{
    dfs_handle_t *a, *b, *file;
    struct stat status;
    ok(dfs_mkdir(dfs, NULL, "a", 0755, 0));
    ok(dfs_lookup(dfs, "/a", O_RDWR, &a, NULL, NULL));
    b = make_in(dfs, a, "b", S_IFDIR);
    file = make_in(dfs, b, "c", S_IFREG);
    put(file, 0, 10);
    ok(dfs_release(file) || dfs_release(b) || dfs_release(a));
    ok(dfs_open_stat(dfs, NULL, "viaopenstat", S_IFREG | 0644, O_RDWR | O_CREAT, 0, 0, NULL, &file,
                     &status));
    put(file, 0, 20);
    ok(dfs_release(file));
    ok(dfs_lookupx(dfs, NULL, "viaopenstat", O_RDWR, &file, NULL, &status, 0, NULL, NULL, NULL));
    put(file, 0, 30);
    ok(dfs_release(file));
}

static void two_containers(void)
{
    handle_t second;
    dfs_t *second_dfs;
    make_container("B", &second, &second_dfs);
    dfs_handle_t *here = make("inA"), *there = make_in(second_dfs, NULL, "inB", S_IFREG);
    put(here, 0, 111);
    ok(dfs_write(second_dfs, there, SGL(pattern, 222), 0, NULL));
    ok(dfs_release(here) || dfs_release(there) || dfs_umount(second_dfs));
    ok(daos_cont_close(second, NULL) || daos_cont_destroy2(pool, label("B"), 1, NULL));
}

static void array(void)
{
    handle_t cells;
    ranges_t all = {.count = 1, .items = &(range_t){0, 3000}};
    sgl_t *list = SGL(room, 12000);
    ok(daos_array_create(container, object_id(100, TYPE_ARRAY), NO_TX, 4, 1024, &cells, NULL));
    ok(daos_array_write(cells, NO_TX, &all, SGL(pattern, 12000), NULL));
    ok(daos_array_read(cells, NO_TX, &all, list, events));
    reap(1);
    ok(memcmp(room, pattern, 12000));
    require(daos_array_get_size(cells, NO_TX, &got, NULL) == 0 && got == 3000);
    ok(daos_array_set_size(cells, NO_TX, 10, NULL) || daos_array_destroy(cells, NO_TX, NULL));
    ok(daos_array_close(cells, NULL));
}

static handle_t store_with_a(handle_t in)
{
    handle_t store;
    ok(daos_kv_open(in, object_id(101, TYPE_KV), OPEN_RW, &store, NULL));
    ok(daos_kv_put(store, NO_TX, 0, "a", 100, pattern, NULL));
    return store;
}

static void key_values(void)
{
    handle_t store = store_with_a(container);
    uint32_t count = 8;
    ok(daos_kv_put(store, NO_TX, 0, "b", 200, pattern, events));
    reap(1);
    got = 0;
    require(daos_kv_get(store, NO_TX, 0, "a", &got, NULL, NULL) == 0 && got == 100);
    got = 4096;
    ok(daos_kv_get(store, NO_TX, 0, "b", &got, room, events));
    reap(1);
    require(got == 200 && memcmp(room, pattern, 200) == 0);
    ok(daos_kv_list(store, NO_TX, &count, (key_size_t[8]){0}, SGL(room, 99), &(anchor_t){0}, NULL));
    require(count == 2);
    ok(daos_kv_remove(store, NO_TX, 0, "a", NULL) || daos_kv_close(store, NULL));
}

static void plain_object(void)
{
    handle_t object;
    iov_t key = {"d", 1, 1};
    iod_t iod = {{"a", 1, 1}, IOD_SINGLE, 300, .range_count = 1};
    ok(daos_obj_open(container, object_id(102, TYPE_OBJECT), OPEN_RW, &object, NULL));
    ok(daos_obj_update(object, NO_TX, 0, &key, 1, &iod, SGL(pattern, 300), NULL));
    iod.size = 0;
    ok(daos_obj_fetch(object, NO_TX, 0, &key, 1, &iod, SGL(room, 4096), NULL, NULL));
    require(iod.size == 300);
    ok(daos_obj_close(object, NULL));
}

static void rejected(void)
{
    dfs_handle_t *file = make("f"), *read_only;
    sgl_t *list = SGL(room, 10);
    put(file, 0, 10);
    ok(dfs_lookup(dfs, "/f", O_RDONLY, &read_only, NULL, NULL));
    require(dfs_write(dfs, read_only, SGL(pattern, 7777), 0, events) == 1);
    ok(dfs_read(dfs, file, list, 0, &got, events));
    reap(1);
    ok(dfs_release(read_only) || dfs_release(file));
}

static void null_list(void)
{
    dfs_handle_t *file = make("f");
    ok(dfs_write(dfs, file, NULL, 0, NULL) || dfs_release(file));
}

static int tell(void *name, event_t *event, int result)
{
    printf("callback %s: rc=%d ev_error=%d read_size=%" PRId64 "\n", (char *)name, result,
           event->error, got);
    return 0;
}

static int refuse(void *context, event_t *event, int result)
{
    (void)context, (void)event, (void)result;
    return -DER_IO;
}

static void callbacks(void)
{
    dfs_handle_t *file = make("f");
    sgl_t *long_list = SGL(room, 500), *short_list = SGL(room, 7);
    put(file, 0, 100);
    got = UINT64_MAX;
    ok(daos_event_register_comp_cb(events, tell, "first"));
    ok(daos_event_register_comp_cb(events, tell, "second"));
    ok(dfs_read(dfs, file, long_list, 0, &got, events));
    printf("submit returned, read_size=%" PRId64 "\n", got);
    reap(1);
    ok(dfs_read(dfs, file, long_list, 0, &got, events) || finish(events));

    ok(daos_event_register_comp_cb(events, tell, "inline"));
    ok(dfs_read(dfs, file, SGL(room, 0), 0, &got, events));
    puts("submit returned");
    reap(1);

    ok(daos_event_register_comp_cb(events, tell, "stale"));
    printf("submit rc=%d\n", dfs_read(dfs, NULL, short_list, 0, &got, events));
    ok(dfs_read(dfs, file, short_list, 0, &got, events));
    reap(1);

    ok(daos_event_register_comp_cb(events, refuse, NULL));
    ok(dfs_read(dfs, file, short_list, 0, &got, events));
    printf("ev_error=%d\n", finish(events));

    handle_t store = store_with_a(container), object;
    for (int i = 1; i >= 0; i--) {
        uint64_t too_small = 1;
        ok(daos_event_register_comp_cb(&events[i], tell,
                                       i ? "fresh event" : "event used by DFS before"));
        ok(daos_kv_get(store, NO_TX, 0, "a", &too_small, room, &events[i]));
        printf("ev_error=%d\n", finish(&events[i]));
    }
    ok(daos_event_register_comp_cb(&events[2], tell, "open"));
    ok(daos_obj_open(container, object_id(5, TYPE_OBJECT), OPEN_RW, &object, &events[2]));
    puts("submit returned");
    reap(1);
    ok(daos_obj_close(object, NULL) || daos_kv_close(store, NULL) || dfs_release(file));
}

static int set_flag(void *flag, event_t *event, int result)
{
    (void)event, (void)result;
    *(bool *)flag = true;
    return 0;
}

/* The container's open completes inside some other call. */
static void async_open(void)
{
    handle_t again;
    event_t event;
    bool is_open = false;
    unsigned tries = 0;
    ok(daos_event_init(&event, 0, NULL) || daos_event_register_comp_cb(&event, set_flag, &is_open));
    ok(daos_cont_open2(pool, label(""), CONNECT_RW, &again, NULL, &event));
    dfs_handle_t *file = make("f");
    do
        ok(dfs_get_size(dfs, file, &got));
    while (++tries < 100000 && !is_open);
    printf("sizes %u\n", tries);
    ok(finish(&event) || daos_event_fini(&event));
    ok(daos_kv_close(store_with_a(again), NULL) || daos_cont_close(again, NULL));
    ok(dfs_release(file));
}

static void connected(void)
{
    uint64_t info[24] = {0};
    start();
    ok(dfs_connect("pool", NULL, label(""), O_RDWR | O_CREAT, NULL, &dfs));
    dfs_handle_t *file = make("f");
    put(file, 0, 1000);
    get(file, 0, 1000, 1000);
    ok(dfs_release(file) || dfs_pool_get(dfs, &pool) || dfs_cont_get(dfs, &container));
    ok(daos_pool_query(pool, NULL, info, NULL, NULL));
    print_uuid("pool", (unsigned char *)info);
    ok(daos_cont_query(container, info, NULL, NULL));
    print_uuid("container", (unsigned char *)info);
    ok(dfs_pool_put(dfs, pool) || dfs_cont_put(dfs, container) || dfs_disconnect(dfs));
    const unsigned *queries = dlsym(RTLD_DEFAULT, "stand_in_queries");
    printf("queries %u\n", queries ? *queries : 0);
    stop();
}

static void by_paths(void)
{
    dfs_handle_t *file;
    uint64_t size = 500;
    start();
    ok(dfs_sys_connect("pool", NULL, label(""), O_RDWR | O_CREAT, 0, NULL, &dfs));
    ok(dfs_sys_mkdir(dfs, "/d", 0755, 0));
    ok(dfs_sys_open(dfs, "/d/f", S_IFREG | 0644, O_RDWR | O_CREAT, 0, 0, NULL, &file));
    ok(dfs_sys_write(dfs, file, pattern, 0, &size, NULL));
    ok(dfs_sys_read(dfs, file, room, 0, &size, NULL) || memcmp(room, pattern, size) != 0);
    ok(dfs_sys_close(file) || dfs_sys_disconnect(dfs));
    stop();
}

/* The mount, a folder and a file, as one rank sends them to another. */
struct parcel {
    uint64_t sizes[3], contents[3][2048];
};

static iov_t part_of(struct parcel *parcel, int i)
{
    return (iov_t){parcel->contents[i], parcel->sizes[i], parcel->sizes[i]};
}

static void sender(void)
{
    static struct parcel parcel;
    start();
    ok(dfs_connect("pool", NULL, label(""), O_RDWR | O_CREAT, NULL, &dfs));
    dfs_handle_t *a = make_in(dfs, NULL, "a", S_IFDIR), *b = make_in(dfs, a, "b", S_IFDIR);
    dfs_handle_t *sent[] = {NULL, b, make_in(dfs, b, "shared", S_IFREG)};
    put(sent[2], 0, 100);
    for (int i = 0; i < 3; i++) {
        for (iov_t part = {0}; !parcel.sizes[i]; part.data = parcel.contents[i]) {
            ok(i ? dfs_obj_local2global(dfs, sent[i], &part) : dfs_local2global_all(dfs, &part));
            require(part.capacity <= sizeof *parcel.contents);
            part.size = part.capacity;
            parcel.sizes[i] = part.data ? part.size : 0;
        }
    }
    int fd = create("parcel");
    require(write(fd, &parcel, sizeof parcel) == sizeof parcel && close(fd) == 0);
    char command[4200];
    snprintf(command, sizeof command, "'%s' receiver", program);
    fflush(stdout);
    ok(system(command));
    ok(dfs_release(sent[2]) || dfs_release(b) || dfs_release(a) || dfs_disconnect(dfs));
    stop();
}

static void receiver(void)
{
    static struct parcel parcel;
    dfs_handle_t *folder, *file;
    require(read(open("parcel", O_RDONLY), &parcel, sizeof parcel) == sizeof parcel);
    start();
    ok(dfs_global2local_all(O_RDWR, part_of(&parcel, 0), &dfs));
    ok(dfs_obj_global2local(dfs, O_RDWR, part_of(&parcel, 1), &folder));
    ok(dfs_obj_global2local(dfs, O_RDWR, part_of(&parcel, 2), &file));
    put(file, 100, 200);
    ok(dfs_release(file));
    file = make_in(dfs, folder, "own", S_IFREG);
    put(file, 0, 300);
    ok(dfs_release(file) || dfs_release(folder) || dfs_disconnect(dfs));
    stop();
}

static void moved(void)
{
    dfs_handle_t *file = make("draft");
    put(file, 0, 10);
    ok(dfs_release(file) || dfs_move(dfs, NULL, "draft", NULL, "final", NULL));
    ok(dfs_stat(dfs, NULL, "final", &(struct stat){0}));
    require(dfs_stat(dfs, NULL, "draft", &(struct stat){0}) == 2);
}

/* As dfuse does. */
static void moved_internally(void)
{
    dfs_handle_t *file = make("draft");
    put(file, 0, 10);
    ok(dfs_release(file) || dfs_move_internal(dfs, 0, NULL, "draft", NULL, "final", NULL, NULL));
    ok(dfs_stat(dfs, NULL, "final", &(struct stat){0}));
}

static void transaction(void)
{
    handle_t store = store_with_a(container), tx;
    ok(daos_tx_open(container, &tx, 0, NULL) || daos_kv_put(store, tx, 0, "b", 5, pattern, NULL));
    ok(daos_tx_commit(tx, NULL) || daos_tx_close(tx, NULL) || daos_kv_close(store, NULL));
}

/* Real DAOS would need a pipeline. */
static void filters(void)
{
    handle_t store = store_with_a(container);
    event_t *done;
    uint32_t count = 4;
    key_size_t sizes[4];
    sgl_t *keys = SGL(room, 100);
    ok(daos_kv_put(store, NO_TX, 0, "second", 5, pattern, NULL));
    ok(daos_pipeline_run(container, store, NULL, NO_TX, 0, NULL, NULL, NULL, NULL, &count, sizes,
                         keys, NULL, NULL, NULL, NULL, &events[0]));
    require(daos_eq_poll(queue, 0, WAIT, 1, &done) == 1 && count == 2);
    dfs_handle_t *folder = make_in(dfs, NULL, "d", S_IFDIR),
                 *file = make_in(dfs, folder, "one", S_IFREG);
    ok(dfs_readdir_with_filter(dfs, folder, NULL, NULL, &count, NULL, NULL, NULL, &got));
    ok(got != 1 || dfs_release(file) || dfs_release(folder) || daos_kv_close(store, NULL));
}

static void bad_calls(void)
{
    dfs_handle_t *file = make("f"), *none;
    handle_t closed = store_with_a(container);
    put(file, 0, 10);
    ok(dfs_write(dfs, file, SGL(pattern, 0), 0, NULL) || daos_kv_close(closed, NULL));
    require(dfs_write(dfs, NULL, SGL(pattern, 5), 0, NULL) != 0);
    require(dfs_write(NULL, file, SGL(pattern, 5), 0, NULL) != 0);
    require(dfs_writex(dfs, file, NULL, SGL(pattern, 5), NULL) != 0);
    require(dfs_read(dfs, file, SGL(room, 5), 0, NULL, NULL) != 0);
    require(dfs_open(dfs, NULL, "absent", S_IFREG, O_RDONLY, 0, 0, NULL, &none) == 2);
    require(dfs_open(dfs, NULL, NULL, S_IFREG, O_RDONLY, 0, 0, NULL, &none) != 0);
    require(dfs_lookup(NULL, "/f", O_RDONLY, &none, NULL, NULL) != 0);
    require(dfs_release(NULL) != 0);
    require(daos_kv_put(closed, NO_TX, 0, "a", 5, pattern, NULL) == -DER_NO_HDL);
    require(daos_array_write(closed, NO_TX, &(ranges_t){0}, NULL, NULL) == -DER_NO_HDL);
    ok(dfs_release(file));
}

/* Calls DAOS past the preloaded library, as Python's ctypes does. */
static void open_by_names(const char *mount_name, const char *open_name)
{
    void *library = dlopen("libdfs.so", RTLD_NOW | RTLD_NOLOAD);
    __typeof__(dfs_mount) *mount_by_name = dlsym(library, mount_name);
    __typeof__(dfs_open_stat) *open_by_name = dlsym(library, open_name);
    dfs_t *seen = dfs;
    dfs_handle_t *file;
    ok(mount_by_name(pool, container, O_RDWR, &dfs));
    ok(open_by_name(dfs, NULL, "f", S_IFREG | 0644, O_RDWR | O_CREAT, 0, 0, NULL, &file, NULL));
    put(file, 0, 77);
    ok(dfs_release(file) || dfs_umount(dfs));
    dfs = seen;
}

static void opened_through_dlsym(void)
{
    open_by_names("dfs_mount", "dfs_open_stat");
}

static void opened_unseen(void)
{
    open_by_names("stand_in_mount", "stand_in_open");
}

static void never_polled(void)
{
    dfs_handle_t *file = make("f");
    sgl_t *list = SGL(pattern, 4096);
    put(file, 0, 10);
    ok(dfs_write(dfs, file, list, 0, events));
    exit(0);
}

static void *write_own_file(void *numbers)
{
    char name[] = {(char)('a' + __atomic_fetch_add((int *)numbers, 1, __ATOMIC_RELAXED)), 0};
    dfs_handle_t *file = make(name);
    sgl_t *list = SGL(pattern, 10);
    event_t event;
    ok(daos_event_init(&event, 0, NULL));
    for (size_t i = 0; i < 500; i++) {
        put(file, 20 * i, 10);
        ok(dfs_write(dfs, file, list, 20 * i + 10, &event) || finish(&event));
    }
    ok(daos_event_fini(&event) || dfs_release(file));
    return NULL;
}

static void threads(void)
{
    in_threads(4, write_own_file, &(int){0});
}

/* The same accesses to a file of DFS's and a file of the kernel's. */
static void both_ways(void)
{
    dfs_handle_t *file = make("f");
    int fd = open("f", O_RDWR | O_CREAT, 0600);
    for (size_t i = 0; i < 60; i++) {
        size_t offset = i % 20 * 3000, size = (size_t[]){50, 700, 700, 3000, 3000, 3000}[i % 6];
        if (i % 20 < 12) {
            put(file, offset, size);
            require(pwrite(fd, pattern + offset, size, (off_t)offset) == (ssize_t)size);
        } else {
            ok(dfs_read(dfs, file, SGL(room, 4 * size), offset - 9000, &got, NULL));
            require(pread(fd, room, 4 * size, (off_t)offset - 9000) == (ssize_t)got);
        }
    }
    ok(dfs_release(file) || close(fd));
}

/* For an interception library. */
static void posix_only(void)
{
    int fd = open("file.dfs", O_RDWR | O_CREAT, 0600);
    require(pwrite(fd, data, 1000, 0) == 1000 && pread(fd, room, 4096, 0) == 1000);
    ok(memcmp(room, data, 1000) != 0 || close(fd));
}

static void stdio_only(void)
{
    FILE *stream = fopen("file.dfs", "w+");
    require(stream && fwrite(data, 10, 100, stream) == 100 && fwrite(data, 1, 500, stream) == 500);
    require(fread(room, 1, 4096, stream) == 1500);
    ok(memcmp(room, data, 1500) != 0 || fclose(stream));
}

__attribute__((visibility("default"))) int main(int argc, char **argv)
{
    static const struct test_case unmounted[] = {
        {"connect", connected}, {"sys", by_paths}, CASE(sender), CASE(receiver),
        CASE(posix_only),       CASE(stdio_only),  {0}};
    static const struct test_case mounted[] = {
        {"sync", blocking},
        {"async", overlapping},
        {"latepoll", late_poll},
        {"twoconts", two_containers},
        {"kv", key_values},
        {"obj", plain_object},
        {"nullsgl", null_list},
        {"events", callbacks},
        {"asyncopen", async_open},
        CASE(recreate),
        CASE(names),
        CASE(array),
        CASE(rejected),
        CASE(moved),
        CASE(moved_internally),
        CASE(transaction),
        CASE(filters),
        CASE(bad_calls),
        CASE(opened_through_dlsym),
        CASE(opened_unseen),
        CASE(never_polled),
        CASE(threads),
        CASE(both_ways),
        {0},
    };
    if (run_case(unmounted, argc, argv) == 0)
        return 0;
    mount();
    int status = run_case(mounted, argc, argv);
    unmount();
    return status;
}
