/* Loops for the storage benchmark, which also serve tests that need many calls.
 * usage: io_load MODE COUNT [THREADS] */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    FILE_SIZE = 1 << 20,
    LARGEST_READ = 4096,
    JOURNAL_OPS = 4096,
};

static long count;

static void require(int holds)
{
    if (!holds) {
        perror("io_load");
        exit(1);
    }
}

static int64_t nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

/* Each thread has a file, since the kernel would have them contend for one. */
static int open_data(long thread)
{
    char name[32];
    snprintf(name, sizeof name, "data%ld", thread);
    int fd = open(name, O_RDWR | O_CREAT, 0600);
    require(fd >= 0 && ftruncate(fd, FILE_SIZE) == 0);
    return fd;
}

static void *read_clock(void *thread)
{
    for (long i = 0; i < 2 * count; i++)
        nanoseconds(CLOCK_MONOTONIC);
    return thread;
}

static void *read_bytes(void *thread)
{
    char byte;
    int fd = open_data((long)thread);
    for (long i = 0; i < count; i++)
        require(pread(fd, &byte, 1, i % FILE_SIZE) == 1);
    return NULL;
}

static void *read_randomly(void *thread)
{
    char data[LARGEST_READ];
    int fd = open_data((long)thread);
    uint64_t state = 1;
    for (long i = 0; i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        require(pread(fd, data, 1 + (state >> 20) % LARGEST_READ,
                      (off_t)(state >> 40) % (FILE_SIZE - LARGEST_READ)) > 0);
    }
    return NULL;
}

/* As threads write to one log. */
static void *share_output(void *thread)
{
    char line[100];
    memset(line, 'a' + (int)(long)thread, sizeof line);
    for (long i = 0; i < count; i++)
        require(write(STDOUT_FILENO, line, sizeof line) == sizeof line);
    return NULL;
}

/* Each name is made, written once, closed and removed. */
static void *make_files(void *thread)
{
    for (long i = 0; i < count; i++) {
        char name[64];
        snprintf(name, sizeof name, "sample-%ld-%07ld.dat", (long)thread, i);
        int fd = open(name, O_WRONLY | O_CREAT, 0600);
        require(fd >= 0 && write(fd, name, 8) == 8 && close(fd) == 0 && unlink(name) == 0);
    }
    return NULL;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* Prints the CPU time of the longest call in each journal's worth: the median, and the longest. */
static void *time_pauses(void *thread)
{
    char byte;
    int fd = open_data((long)thread);
    size_t drains = (size_t)count / JOURNAL_OPS;
    int64_t *longest = calloc(drains, sizeof *longest),
            before = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    require(longest != NULL);
    for (size_t i = 0; i < drains * JOURNAL_OPS; i++) {
        require(pread(fd, &byte, 1, (off_t)(i % FILE_SIZE)) == 1);
        int64_t after = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        if (after - before > longest[i / JOURNAL_OPS])
            longest[i / JOURNAL_OPS] = after - before;
        before = after;
    }
    qsort(longest, drains, sizeof *longest, compare_times);
    printf("%ld %ld\n", longest[drains / 2], longest[drains - 1]);
    free(longest);
    return NULL;
}

/* Takes turns between libc's own pread and whatever stands in for it, so that both meet the same
 * noise. Prints the median difference for a journal's worth of calls, and that of as many clock
 * pairs. */
static void *compare_in_turns(void *thread)
{
    enum {
        TURNS = 301
    };
    __typeof__(&pread) functions[] = {dlsym(dlopen("libc.so.6", RTLD_NOW), "pread"), pread};
    int fd = open_data((long)thread);
    int64_t added[TURNS], pairs[TURNS], times[4];
    for (int turn = 0; turn < TURNS; turn++) {
        for (int side = 0; side < 3; side++) {
            times[side] = nanoseconds(CLOCK_MONOTONIC);
            for (int i = 0; i < JOURNAL_OPS; i++)
                require(side < 2 ? functions[side](fd, &(char){0}, 1, i) == 1
                                 : nanoseconds(CLOCK_MONOTONIC) + nanoseconds(CLOCK_MONOTONIC) > 0);
        }
        times[3] = nanoseconds(CLOCK_MONOTONIC);
        added[turn] = times[2] - 2 * times[1] + times[0];
        pairs[turn] = times[3] - times[2];
    }
    qsort(added, TURNS, sizeof *added, compare_times);
    qsort(pairs, TURNS, sizeof *pairs, compare_times);
    printf("%ld %ld\n", added[TURNS / 2], pairs[TURNS / 2]);
    return NULL;
}

static void *start_children(void *thread)
{
    close(open_data((long)thread));
    for (long i = 0; i < count; i++) {
        pid_t child = fork();
        if (child == 0) {
            execl("/usr/bin/head", "head", "-c", "1", "data0", NULL);
            _exit(127);
        }
        int status;
        require(waitpid(child, &status, 0) == child && status == 0);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void *(*run)(void *thread);
    } modes[] = {{"clock", read_clock},       {"bytes", read_bytes},   {"random", read_randomly},
                 {"files", make_files},       {"pauses", time_pauses}, {"children", start_children},
                 {"turns", compare_in_turns}, {"shared", share_output}};
    require(argc >= 3);
    count = strtol(argv[2], NULL, 10);
    long thread_count = argc > 3 ? strtol(argv[3], NULL, 10) : 1;
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(argv[1], modes[i].name) != 0)
            continue;
        pthread_t threads[thread_count];
        for (long k = 1; k < thread_count; k++)
            require(pthread_create(&threads[k], NULL, modes[i].run, (void *)k) == 0);
        modes[i].run(NULL);
        for (long k = 1; k < thread_count; k++)
            pthread_join(threads[k], NULL);
        return 0;
    }
    return 2;
}
