/* Small programs whose file I/O can be worked out by hand. usage: io_cases CASE [ARGUMENT] */
#include <aio.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "cases.h"

static void write_hundred(int fd)
{
    for (int i = 0; i < 100; i++)
        require(write(fd, data, 10) == 10);
}

static void dies(void)
{
    write_hundred(create("out"));
    if (strcmp(argument, "_Exit") == 0)
        _Exit(0);
    if (strcmp(argument, "abort") == 0)
        abort();
    if (strcmp(argument, "worker") != 0)
        kill(getpid(), strcmp(argument, "kill") == 0 ? SIGKILL : SIGTERM);
    int done[2];
    require(pipe(done) == 0);
    pid_t worker = fork();
    if (worker == 0) {
        write_hundred(create("worker"));
        require(write(done[1], data, 1) == 1);
        pause();
    }
    require(read(done[0], data, 1) == 1 && kill(worker, SIGKILL) == 0);
    wait(NULL);
}

static void child_inherits(void)
{
    int fd = create("out");
    require(write(fd, data, 7) == 7);
    if (fork() == 0) {
        write_hundred(fd);
        _exit(0);
    }
    wait(NULL);
    require(write(fd, data, 3) == 3);
}

static void writes_to(void)
{
    write_hundred((int)strtol(argument, NULL, 10));
}

static void execs(void)
{
    int fd = create("out");
    write_hundred(fd);
    require(dup2(fd, 9) == 9);
    execle(program, program, "writes_to", "9", NULL, (char *[]){NULL});
}

static void spawns(void)
{
    int fd = open("out", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    require(write(fd, data, 7) == 7);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fd, 9);
    pid_t child;
    require(posix_spawn(&child, program, &actions, NULL,
                        (char *[]){program, "writes_to", "9", NULL}, (char *[]){NULL}) == 0);
    posix_spawn_file_actions_destroy(&actions);
    wait(NULL);
    require(write(fd, data, 3) == 3);
}

static void shells_with_no_environment(void)
{
    clearenv();
    require(system("echo \"it's\" > first") == 0);
    require(pclose(popen("echo again > second", "r")) == 0);
}

static void vfork_fails(void)
{
    int fd = create("out"), other = create("other");
    // NOLINTBEGIN(clang-analyzer-unix.Vfork,clang-analyzer-security.insecureAPI.vfork): as Python
    // does
    if (vfork() == 0) {
        dup2(other, fd);
        close(other);
        require(write(fd, data, 5) == 5);
        execl("/no/such/program", "none", NULL);
        _exit(127);
    }
    // NOLINTEND(clang-analyzer-unix.Vfork,clang-analyzer-security.insecureAPI.vfork)
    wait(NULL);
    write_hundred(fd);
    require(write(other, data, 1) == 1);
}

static void copies(void)
{
    int from = open("in", O_RDONLY), to = create("out"), ends[2];
    off_t offset = 500;
    require(copy_file_range(from, NULL, to, NULL, 100, 0) == 100);
    require(sendfile(to, from, &offset, 200) == 200);
    require(pipe(ends) == 0 && splice(from, NULL, ends[1], NULL, 30, 0) == 30);
    require(splice(ends[0], NULL, to, &offset, 30, 0) == 30);
    require(read(from, data, 1) == 1 && write(to, data, 1) == 1);
}

int __openat_2(int folder, const char *path, int flags);
int __open_2(const char *path, int flags);

static void opens_relatively(void)
{
    require(mkdir("folder", 0700) == 0);
    close(create("folder//./file"));
    DIR *folder = opendir("folder");
    require(folder && chdir("/") == 0);
    require(write(openat(dirfd(folder), "file", O_WRONLY), data, 11) == 11);
    require(read(__openat_2(dirfd(folder), "./file", O_RDONLY), data, 99) == 11);
    while (readdir(folder))
        continue;
    closedir(folder);
}

/* After each way of closing "in", its number is used for a pipe. */
static void reuses_numbers(void)
{
    for (int way = 0; way < 6; way++) {
        FILE *stream = way == 2 ? fopen("in", "r") : NULL;
        int fd = stream ? fileno(stream) : __open_2("in", O_RDONLY), ends[2];
        require(read(fd, data, 10) == 10);
        if (way == 1)
            close_range(fd, ~0U, 0);
        if (way == 2)
            fclose(stream);
        if (way == 3)
            closefrom(fd);
        if (way == 4)
            syscall(SYS_close, fd);
        if (way == 5)
            fclose(fdopen(fd, "r"));
        require(pipe(ends) == 0 && (way == 0 ? dup2(ends[0], fd) : ends[0]) == fd);
        require(write(ends[1], data, 999) == 999 && read(fd, data, 999) == 999);
        closefrom(fd);
    }
}

static void maps(void)
{
    int fd = open("out", O_RDWR | O_CREAT, 0600);
    require(ftruncate(fd, 8 << 20) == 0);
    char *memory = mmap(NULL, 8 << 20, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    require(memory != MAP_FAILED);
    memset(memory, 1, 8 << 20);
}

static void stats(void)
{
    struct stat status;
    struct statx extended;
    int fd = open("in", O_RDONLY);
    for (int i = 0; i < 10; i++)
        require(!stat("in", &status) && !lstat("in", &status) && !fstat(fd, &status) &&
                !fstatat(fd, "", &status, AT_EMPTY_PATH) &&
                !statx(AT_FDCWD, "in", 0, STATX_SIZE, &extended));
}

static void appends(void)
{
    int first = open("in", O_WRONLY | O_APPEND), second = open("in", O_WRONLY), third = dup(second);
    require(fcntl(second, F_SETFL, O_APPEND) == 0);
    require(write(first, data, 10) == 10 && write(third, data, 20) == 20);
    require(write(first, data, 30) == 30 && pwrite(second, data, 40, 0) == 40);
}

static void reads_through_several(void)
{
    int first = open("in", O_RDONLY), second = open("in", O_RDONLY),
        copy = fcntl(first, F_DUPFD, 700);
    require(read(first, data, 10) == 10 && read(second, data, 20) == 20 &&
            read(copy, data, 30) == 30);
    require(read(first, data, 40) == 40 && close(first) == 0 && read(copy, data, 50) == 50);
    require(lseek(second, -5, SEEK_END) > 0 && read(second, data, 60) == 5 &&
            read(second, data, 1) == 0);
}

/* Each record holds its writer and number, so the file says where it went. */
static void *write_records(void *fd)
{
    for (int i = 0; i < 3000; i++)
        require(write(*(int *)fd, (int[]){gettid(), i}, 8) == 8);
    return NULL;
}

static void *write_records_later(void *fd)
{
    usleep(5000);
    return write_records(fd);
}

static void races(void)
{
    int fd = open("out", O_WRONLY | O_CREAT | (strstr(argument, "append") ? O_APPEND : 0), 0600);
    if (strstr(argument, "threads")) {
        in_threads(3, write_records, &fd);
        return;
    }
    if (strstr(argument, "once")) {
        pthread_t other;
        require(pthread_create(&other, NULL, write_records_later, &fd) == 0);
        require(write(fd, (int[]){gettid(), 0}, 8) == 8 && pthread_join(other, NULL) == 0);
        return;
    }
    pid_t child = fork();
    if (strstr(argument, "own"))
        fd = open("out", O_WRONLY | O_APPEND);
    write_records(&fd);
    if (child > 0)
        wait(NULL);
}

static void uses_high_numbers(void)
{
    struct rlimit limit;
    require(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = limit.rlim_max < 1 << 20 ? limit.rlim_max : 1 << 20;
    int fd = create("out"), high = (int)limit.rlim_cur - 1;
    require(setrlimit(RLIMIT_NOFILE, &limit) == 0 && dup2(fd, high) == high && close(fd) == 0);
    write_hundred(high);
}

static void fails(void)
{
    int fd = open("in", O_RDONLY);
    volatile uintptr_t wild = 8;
    require(open("missing", O_RDONLY) < 0 && errno == ENOENT);
    require(write(fd, data, 5) < 0 && errno == EBADF);
    require(lseek(fd, -1, SEEK_SET) < 0 && errno == EINVAL);
    require(mkdir("in", 0700) < 0 && errno == EEXIST);
    require(!fopen("missing", "r") && errno == ENOENT);
    require(syscall(SYS_openat, AT_FDCWD, wild, O_RDONLY) < 0 && errno == EFAULT);
    errno = EDOM;
    require(read(fd, data, 5) == 5 && errno == EDOM);
}

static void makes_every_call(void)
{
    struct iovec parts[] = {{data, 3}, {data + 8, 4}};
    int fd = open("out", O_RDWR | O_CREAT, 0640);
    require(writev(fd, parts, 2) == 7 && pwritev(fd, parts, 2, 100) == 7 &&
            pwritev2(fd, parts, 2, -1, 0) == 7);
    require(pwritev2(fd, parts, 2, 0, RWF_APPEND) == 7 && dprintf(fd, "%d", 12345) == 5);
    require(readv(fd, parts, 2) == 7 && preadv(fd, parts, 2, 1) == 7 &&
            preadv2(fd, parts, 2, -1, 0) == 7);
    require(syscall(SYS_pread64, fd, data, 2, 50) == 2);
    require(!fsync(fd) && !fdatasync(fd) && !ftruncate(fd, 9) && !truncate("out", 8) &&
            !posix_fallocate(fd, 0, 64));
    require(!close(fd) && !rename("out", "new") && !link("new", "linked") && !unlink("linked") &&
            !remove("new"));
}

/* Offsets 0, 10, 20, 100, 180, 260 and 0 again, with a write between. */
static void follows_a_pattern(void)
{
    int fd = open("in", O_RDWR);
    for (int i = 0; i < 3; i++)
        require(read(fd, data, 10) == 10);
    for (int i = 0; i < 3; i++)
        require(pread(fd, data + 1, 50, 100 + 80 * i) == 50);
    require(pwrite(fd, data, 2000, 4096) == 2000 && pread(fd, data, 101, 0) == 101);
    for (size_t size = 1; *argument && size <= 300; size++)
        require(pread(fd, data, size, 0) == (ssize_t)size);
    for (int i = 0; *argument && i < 1000; i++)
        require(pread(fd, data, 500, 0) == 500);
}

static void uses_posix_aio(void)
{
    int fd = open("in", O_RDWR);
    static struct aiocb blocks[4];
    for (int i = 0; i < 4; i++)
        blocks[i] = (struct aiocb){.aio_fildes = fd,
                                   .aio_buf = data,
                                   .aio_nbytes = 100,
                                   .aio_offset = 950,
                                   .aio_lio_opcode = LIO_READ};
    require(aio_read(&blocks[0]) == 0);
    usleep(20000);
    while (aio_error(&blocks[0]) == EINPROGRESS)
        sched_yield();
    require(aio_return(&blocks[0]) == 50);
    blocks[2].aio_lio_opcode = LIO_WRITE;
    blocks[2].aio_offset = 0;
    require(lio_listio(LIO_WAIT, (struct aiocb *[]){&blocks[1], NULL, &blocks[2]}, 3, NULL) == 0);
    require(aio_read(&blocks[3]) == 0);
}

static void opens_with_flags(void)
{
    require(mkdir("folder", 0700) == 0 && open("folder", O_DIRECTORY | O_NOFOLLOW) >= 0);
    open("direct", O_WRONLY | O_CREAT | O_DIRECT, 0600); /* which a file system may refuse */
}

/* As the JDK does, it uses whichever of libc's newer functions it can find. */
static void looks_up_functions(void)
{
    typedef int function(long first, ...);
    function *status_at = (function *)dlsym(RTLD_DEFAULT, "fstatat64"),
             *list = (function *)dlsym(RTLD_DEFAULT, "getdents64"),
             *make_node = (function *)dlsym(RTLD_DEFAULT, "mknod"),
             *close_all = (function *)dlsym(RTLD_DEFAULT, "closefrom"),
             *bare_fork = (function *)dlsym(RTLD_DEFAULT, "_Fork"),
             *take_terminal = (function *)dlsym(RTLD_DEFAULT, "login_tty");
    struct stat status;
    int fd = open(".", O_RDONLY);
    require(!status_at || (status_at(fd, "in", &status, 0) == 0 && status.st_size == 1000));
    require(!list || list(fd, data, 1000) > 0);
    require(!make_node || make_node((long)"pipe", S_IFIFO | 0600, 0L) == 0);
    require(!take_terminal || (take_terminal(fd) == -1 && errno == ENOTTY));
    require(!close_all || (close_all(fd), close(fd) == -1));
    require(!bare_fork || bare_fork(0) >= 0);
    _exit(0);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(dies),
                                             CASE(child_inherits),
                                             CASE(writes_to),
                                             CASE(execs),
                                             CASE(spawns),
                                             CASE(shells_with_no_environment),
                                             CASE(vfork_fails),
                                             CASE(copies),
                                             CASE(opens_relatively),
                                             CASE(reuses_numbers),
                                             CASE(maps),
                                             CASE(stats),
                                             CASE(appends),
                                             CASE(reads_through_several),
                                             CASE(races),
                                             CASE(uses_high_numbers),
                                             CASE(fails),
                                             CASE(makes_every_call),
                                             CASE(follows_a_pattern),
                                             CASE(uses_posix_aio),
                                             CASE(opens_with_flags),
                                             CASE(looks_up_functions),
                                             {0}};
    return run_case(cases, argc, argv);
}
