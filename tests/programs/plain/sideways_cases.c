/* usage: sideways_cases CASE [ARGUMENT]
 * Reaches files by other ways than libc's read and write. */
#include "cases.h"
#include "raw_call.h"

#include <fts.h>
#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <utime.h>

enum {
    MIB = 1 << 20,
    PAGE = 4096,
    HOLD_US = 300000,
};

/* libc's own calls to the kernel pass any wrapper by, as Go's do. */
static void write_unseen(int fd, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof data)
        require(RAW_CALL(write, fd, (uintptr_t)data, sizeof data) == sizeof data);
}

static void wait_for(pid_t child)
{
    int status;
    require(waitpid(child, &status, 0) == child && status == 0);
}

static void bypasses_libc(void)
{
    int fd = create("out");
    require(write(fd, data, 1000) == 1000);
    write_unseen(fd, 8 * MIB);
}

static void has_a_child_that_bypasses_libc(void)
{
    pid_t child = fork();
    if (child == 0)
        execl(program, program, "bypasses_libc", NULL);
    wait_for(child);
}

static void is_killed_after_bypassing_libc(void)
{
    bypasses_libc();
    raise(SIGKILL);
}

static void bypasses_libc_and_execs(void)
{
    bypasses_libc();
    execlp("true", "true", NULL);
}

static void *rest(void *unused)
{
    pause();
    return unused;
}

static void has_an_orphan_that_bypasses_libc(void)
{
    int ends[2];
    require(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0) {
        child = getpid();
        if (fork() != 0)
            exit(0);
        while (getppid() == child)
            usleep(1000);
        require(pthread_create(&(pthread_t){0}, NULL, rest, NULL) == 0);
        bypasses_libc();
        exit(0);
    }
    wait_for(child);
    require(close(ends[1]) == 0 && read(ends[0], data, 1) == 0);
}

static void end_a_child_soon(void)
{
    if (fork() == 0)
        _exit(usleep(30000));
}

/* SIGCHLD is ignored by default, and so cuts nothing short. */
static void blocks_while_children_end(void)
{
    static char large[MIB];
    int ends[2];
    end_a_child_soon();
    require(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, 150) == 0 && pipe(ends) == 0);
    if (fork() == 0) {
        for (close(ends[1]), usleep(150000); read(ends[0], data, sizeof data) > 0;)
            continue;
        _exit(0);
    }
    end_a_child_soon();
    require(write(ends[1], large, sizeof large) == sizeof large);
    sigset_t blocked;
    require(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGCHLD));
}

static void talks(void)
{
    int pipe_ends[2], sockets[2], null = open("/dev/null", O_WRONLY);
    require(pipe(pipe_ends) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    FILE *stream = fdopen(null, "w");
    for (int i = 0; i < 2048; i++) {
        require(write(pipe_ends[1], data, PAGE) == PAGE && read(pipe_ends[0], data, PAGE) == PAGE);
        require(write(sockets[1], data, PAGE) == PAGE && read(sockets[0], data, PAGE) == PAGE);
        require(fwrite(data, 1, PAGE, stream) == PAGE);
    }
    fclose(stream);
}

static void starts_a_child_that_may_write_no_file(void)
{
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0});
        execlp("true", "true", NULL);
    }
    wait_for(child);
}

static char *map_input(size_t size, int rights)
{
    int fd = open("in", O_RDWR);
    char *pages = mmap(NULL, size, rights, MAP_SHARED, fd, 0);
    require(pages != MAP_FAILED && close(fd) == 0);
    return pages;
}

static void maps_and_touches_nothing(void)
{
    require(munmap(map_input(8 * MIB, PROT_READ), 8 * MIB) == 0);
}

/* Stores to the first 2 MiB of 8. */
static void stores(void)
{
    char *pages = map_input(8 * MIB, PROT_READ | PROT_WRITE);
    memset(pages, 1, 2 * MIB);
    require(msync(pages + PAGE, MIB, MS_SYNC) == 0);
    if (strcmp(argument, "unmaps") == 0)
        require(munmap(pages, 8 * MIB) == 0);
}

/* Faults in every other page of 16 MiB that are not in the cache, and prints how often it waited.
 */
static void faults(void)
{
    int fd = open("in", O_RDONLY);
    require(fsync(fd) == 0 && posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0);
    volatile char *pages = map_input(16 * MIB, PROT_READ);
    require(madvise((void *)pages, 16 * MIB, MADV_RANDOM) == 0);
    for (size_t i = 0; i < 16 * MIB; i += 2 * PAGE)
        (void)pages[i];
    struct rusage usage;
    require(getrusage(RUSAGE_SELF, &usage) == 0);
    printf("%ld\n", usage.ru_majflt);
}

static int lock(int fd)
{
    struct flock range = {F_WRLCK, SEEK_SET, .l_start = 100, .l_len = 50};
    return strcmp(argument, "flock") == 0   ? flock(fd, LOCK_EX)
           : strcmp(argument, "lockf") == 0 ? lockf(fd, F_LOCK, 0)
           : strcmp(argument, "ofd") == 0   ? fcntl(fd, F_OFD_SETLKW, &range)
                                            : fcntl(fd, F_SETLKW, &range);
}

static void waits_for_a_lock(void)
{
    int held[2];
    require(pipe(held) == 0);
    pid_t child = fork();
    if (child == 0) {
        require(lock(create("lock")) == 0 && write(held[1], "", 1) == 1);
        usleep(HOLD_US);
        exit(0);
    }
    require(read(held[0], data, 1) == 1 && lock(create("lock")) == 0);
    wait_for(child);
}

static void asks_and_changes(void)
{
    int fd = open("in", O_RDWR);
    struct statvfs volume;
    require(access("in", R_OK) == 0 && readlink("in", data, 10) < 0);
    require(statvfs("in", &volume) == 0 && listxattr("in", data, sizeof data) >= 0);
    require(chmod("in", 0600) == 0 && fchown(fd, -1, -1) == 0 && utime("in", NULL) == 0);
    (void)setxattr("in", "user.colour", "red", 3, 0); /* not every file system has them */
    require(posix_fadvise(fd, 10, 20, POSIX_FADV_WILLNEED) == 0 && readahead(fd, 30, 40) == 0);
    require(sync_file_range(fd, 50, 60, SYNC_FILE_RANGE_WRITE) == 0 && syncfs(fd) == 0);
}

static int print_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return puts(path) < 0;
}

static void walks(void)
{
    if (strcmp(argument, "nftw") == 0) {
        require(nftw("tree", print_entry, 4, FTW_CHDIR) == 0);
    } else if (strcmp(argument, "fts") == 0) {
        FTS *tree = fts_open((char *[]){"tree", NULL}, FTS_PHYSICAL, NULL);
        for (const FTSENT *entry; (entry = fts_read(tree));)
            puts(entry->fts_path);
        fts_close(tree);
    } else {
        glob_t found;
        require(glob("tree/*/*", GLOB_MARK, NULL, &found) == 0);
        for (size_t i = 0; i < found.gl_pathc; i++)
            puts(found.gl_pathv[i]);
        globfree(&found);
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(bypasses_libc),
                                             CASE(has_a_child_that_bypasses_libc),
                                             CASE(is_killed_after_bypassing_libc),
                                             CASE(bypasses_libc_and_execs),
                                             CASE(has_an_orphan_that_bypasses_libc),
                                             CASE(blocks_while_children_end),
                                             CASE(talks),
                                             CASE(starts_a_child_that_may_write_no_file),
                                             CASE(maps_and_touches_nothing),
                                             CASE(stores),
                                             CASE(faults),
                                             CASE(waits_for_a_lock),
                                             CASE(asks_and_changes),
                                             CASE(walks),
                                             {0}};
    return run_case(cases, argc, argv);
}
