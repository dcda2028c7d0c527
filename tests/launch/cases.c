/* usage: mpiexec -n N cases CASE [ARGUMENT] */
#include "../programs/plain/cases.h"

#include <mpi.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank, size;

static long number(void)
{
    return strtol(argument, NULL, 10);
}

static MPI_File open_together(MPI_Comm ranks, const char *name, MPI_Info info)
{
    MPI_File file;
    require(MPI_File_open(ranks, name, MPI_MODE_CREATE | MPI_MODE_RDWR, info, &file) == 0);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    return file;
}

static void write_to(const char *name, long count, size_t length)
{
    int fd = open(name, O_WRONLY | O_CREAT, 0600);
    for (long i = 0; i < count; i++)
        require(pwrite(fd, data, length, (off_t)rank << 20) == (ssize_t)length);
    close(fd);
}

static void write_own(long count)
{
    char name[32];
    snprintf(name, sizeof name, "own%d", rank);
    write_to(name, count, 10);
}

/* Rank r writes r + 1 times 100 bytes to "all", and the even ones 7 bytes to "even". */
static void mixed(void)
{
    write_to("all", rank + 1, 100);
    write_own(*argument ? number() : 3);
    if (rank % 2 == 0)
        write_to("even", 1, 7);
    require(access("absent", F_OK) != 0 && stat("absent", &(struct stat){0}) != 0);
    MPI_File file = open_together(WORLD, "together", MPI_INFO_NULL);
    MPI_File_write_at_all(file, 4096L * rank, data, 1024, MPI_INT, IGNORE);
    MPI_File_close(&file);
}

static void many_shared(void)
{
    for (long i = 0; i < number(); i++) {
        char name[32];
        snprintf(name, sizeof name, "shared-file-%ld", i * 2654435761 % 1000003);
        write_to(name, 1, 1 + (size_t)rank);
    }
}

/* Every form once in each direction, the nth with n ints. */
static void every_transfer(void)
{
    MPI_File file = open_together(WORLD, "forms", MPI_INFO_NULL);
    MPI_Request requests[3];
    MPI_Offset at = 1000L * (rank + 1);
    int which;
    MPI_File_set_size(file, 100000);
#define EVERY_FORM(way)                                                                            \
    MPI_File_seek(file, at, MPI_SEEK_SET);                                                         \
    MPI_File_##way(file, data, 1, MPI_INT, IGNORE);                                                \
    MPI_File_##way##_at(file, at + 100, data, 2, MPI_INT, IGNORE);                                 \
    MPI_File_##way##_shared(file, data, 3, MPI_INT, IGNORE);                                       \
    MPI_File_##way##_all(file, data, 4, MPI_INT, IGNORE);                                          \
    MPI_File_##way##_at_all(file, at + 200, data, 5, MPI_INT, IGNORE);                             \
    MPI_File_##way##_ordered(file, data, 6, MPI_INT, IGNORE);                                      \
    MPI_File_##way##_all_begin(file, data, 7, MPI_INT);                                            \
    MPI_File_##way##_all_end(file, data, IGNORE);                                                  \
    MPI_File_##way##_at_all_begin(file, at + 300, data, 8, MPI_INT);                               \
    MPI_File_##way##_at_all_end(file, data, IGNORE);                                               \
    MPI_File_##way##_ordered_begin(file, data, 9, MPI_INT);                                        \
    MPI_File_##way##_ordered_end(file, data, IGNORE);                                              \
    MPI_File_i##way(file, data, 10, MPI_INT, &requests[0]);                                        \
    MPI_File_i##way##_at(file, at + 400, data + 100, 11, MPI_INT, &requests[1]);                   \
    MPI_File_i##way##_shared(file, data + 200, 12, MPI_INT, &requests[2]);                         \
    MPI_Waitany(3, requests, &which, IGNORE);                                                      \
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);                                                 \
    MPI_File_i##way##_all(file, data, 13, MPI_INT, requests);                                      \
    for (which = 0; !which;)                                                                       \
        MPI_Test(requests, &which, IGNORE);                                                        \
    MPI_File_i##way##_at_all(file, at + 500, data, 14, MPI_INT, requests);                         \
    MPI_Wait(requests, IGNORE);
    /* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows no MPI-IO */
    EVERY_FORM(write)
    MPI_File_sync(file);
    EVERY_FORM(read)
    /* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
    MPI_File_close(&file);
}

static void reads_past_the_end(void)
{
    MPI_File file;
    MPI_Status status;
    static char bytes[1000];
    MPI_File_open(MPI_COMM_SELF, "in", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    MPI_File_read_at(file, 100, bytes, sizeof bytes, MPI_BYTE, &status);
    MPI_File_read(file, bytes, sizeof bytes / 4, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void views(void)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "access_style", "write_once");
    MPI_File file = open_together(WORLD, "viewed", info);
    MPI_Datatype pair, spaced, nothing;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_create_resized(pair, 0, 8L * size, &spaced);
    MPI_Type_contiguous(0, MPI_INT, &nothing);
    MPI_Type_commit(&spaced);
    MPI_Type_commit(&nothing);
    MPI_File_set_view(file, 64 + 8L * rank, MPI_INT, spaced, "native", info);
    MPI_File_write_at_all(file, 4, data, 6, MPI_INT, IGNORE);
    MPI_File_set_view(file, 1000, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write_at(file, rank, data, 1, MPI_INT, IGNORE);
    MPI_File_set_view(file, 0, MPI_INT, rank ? nothing : MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, data, 0, MPI_INT, IGNORE);
    MPI_File_close(&file);

    require(MPI_File_open(MPI_COMM_SELF, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) != 0);
    file = open_together(MPI_COMM_SELF, rank ? "alone1" : "alone0", MPI_INFO_NULL);
    MPI_File_close(&file);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
}

/* Of more than 2 GiB, from a file of one byte. */
static void large_counts(void)
{
    MPI_File file = open_together(WORLD, "large", MPI_INFO_NULL);
#if MPI_VERSION >= 4
    MPI_File_write_at_c(file, 0, data, 1, MPI_BYTE, IGNORE);
    MPI_Datatype nothing;
    MPI_Type_contiguous(0, MPI_BYTE, &nothing);
    MPI_Type_commit(&nothing);
    MPI_File_write_all_c(file, data, 5, nothing, IGNORE);
#else
    MPI_File_write_at(file, 0, data, 1, MPI_BYTE, IGNORE);
#endif
    char *room = malloc(3UL << 30);
    MPI_File_read_at(file, 0, room, 3 << 27, MPI_DOUBLE, IGNORE);
    free(room);
    MPI_File_close(&file);
}

static void in_two_bursts(void)
{
    write_to("all", 1, 1000);
    usleep(450000);
    write_to("all", 1, 24);
}

static void at_one_moment(void)
{
    MPI_Barrier(WORLD);
    write_own(1);
}

/* Talks in the ways that a stray message would upset, first thing and last. */
static void talks(void)
{
    int sum, from_root = rank ? 0 : 42, from_left, is_stray, own = rank + 1;
    MPI_Comm copy;
    MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Comm_dup(WORLD, &copy);
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &from_left, 1, MPI_INT, MPI_ANY_SOURCE,
                 MPI_ANY_TAG, copy, IGNORE);
    write_own(own);
    MPI_Bcast(&from_root, 1, MPI_INT, 0, WORLD);
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, copy, &is_stray, IGNORE);
    MPI_Comm_free(&copy);
    dprintf(STDOUT_FILENO, "%d: %d %d %d %d\n", rank, sum, from_left, from_root, is_stray);
}

static int say_goodbye(MPI_Comm self, int key, void *value, void *state)
{
    (void)self, (void)key, (void)value, (void)state;
    write_own(2);
    return MPI_Send(NULL, 0, MPI_BYTE, 1, 0, WORLD);
}

/* Rank 1 cannot come to MPI_Finalize until rank 0 is within it. */
static void talks_while_finalizing(void)
{
    int key;
    mixed();
    if (rank == 1)
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, WORLD, IGNORE);
    if (rank != 0)
        return;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, say_goodbye, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

/* The odd ranks have too much to hand up, for their accesses are random. */
static void uneven_traces(void)
{
    int fd = open("all", O_RDWR | O_CREAT, 0600);
    for (long left = rank % 2 ? number() : 1; left > 0; left--)
        require(pread(fd, data, 1, random() << 20 ^ random()) == 0);
    write_own(rank + 1);
}

static void one_is_killed(void)
{
    write_own(rank + 1);
    MPI_Barrier(WORLD);
    if (rank == 1)
        raise(SIGKILL);
    pause();
}

static void one_aborts(void)
{
    write_own(rank + 1);
    MPI_Barrier(WORLD);
    if (rank == 1)
        MPI_Abort(WORLD, 7);
    pause();
}

static void write_late(void)
{
    write_to("all", 1, 5);
    /* The launcher kills the others once a rank has failed. */
    for (struct stat status; rank == 1 && stat("late", &status) != 0;)
        usleep(1000);
    require(rank == 1 || mkdir("late", 0700) == 0);
    _exit(rank == 1 ? (int)number() : 0);
}

static void goes_on_afterwards(void)
{
    write_to("all", 1, 100);
    atexit(write_late);
}

static void has_a_size_limit(void)
{
    write_own(1);
    if (rank == 1)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){number(), number()});
}

static atomic_long written;
static atomic_bool has_finalized;
static pthread_t writer;

static void *write_busily(void *unused)
{
    for (int fd = create(rank ? "busy1" : "busy0"); !has_finalized; written++)
        require(pwrite(fd, data, 1, 0) == 1);
    return unused;
}

static void join_writer(void)
{
    has_finalized = 1;
    pthread_join(writer, NULL);
    dprintf(STDOUT_FILENO, "busy%d %ld\n", rank, (long)written);
}

static void writes_meanwhile(void)
{
    require(pthread_create(&writer, NULL, write_busily, NULL) == 0);
    while (written < 5000)
        usleep(1000);
    atexit(join_writer);
}

static void waits_for_a_file(void)
{
    write_to(argument, 1, 1);
    while (access("go", F_OK) != 0)
        usleep(10000);
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

__attribute__((visibility("default"))) int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(mixed),
                                             CASE(many_shared),
                                             CASE(every_transfer),
                                             CASE(views),
                                             CASE(reads_past_the_end),
                                             CASE(large_counts),
                                             CASE(in_two_bursts),
                                             CASE(at_one_moment),
                                             CASE(talks),
                                             CASE(talks_while_finalizing),
                                             CASE(uneven_traces),
                                             CASE(one_is_killed),
                                             CASE(one_aborts),
                                             CASE(goes_on_afterwards),
                                             CASE(has_a_size_limit),
                                             CASE(writes_meanwhile),
                                             CASE(waits_for_a_file),
                                             {0}};
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    int status = run_case(cases, argc, argv);
    if (getenv("TIME_FINALIZE"))
        MPI_Barrier(WORLD);
    double start = seconds();
    MPI_Finalize();
    if (getenv("TIME_FINALIZE"))
        dprintf(STDOUT_FILENO, "%f\n", seconds() - start);
    return status;
}
