/* usage: footprint_cases CASE [ARGUMENT] */
#include "cases.h"

#include <dlfcn.h>
#include <ftw.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    MANY = 100000,
    THREADS = 500,
    TURNS = 20,
    STREAK = 1000,
};

static int shared_fd;

static void write_bytes(int fd, int count)
{
    for (int i = 0; i < count; i++)
        require(write(fd, "x", 1) == 1);
}

static void *keep_writing(void *unused)
{
    for (int i = 0; i < 3 * MANY; i++)
        require(pwrite(shared_fd, "x", 1, 0) == 1);
    return unused;
}

static void reopens_stdin(void)
{
    pthread_t thread;
    shared_fd = create("out");
    require(pthread_create(&thread, NULL, keep_writing, NULL) == 0);
    while (pthread_tryjoin_np(thread, NULL) != 0) {
        close(STDIN_FILENO);
        require(open("/dev/null", O_RDONLY) == STDIN_FILENO);
    }
}

static void *write_and_wait(void *barrier)
{
    for (int i = 0; i < 1100; i++)
        require(pwrite(shared_fd, "x", 1, 0) == 1);
    pthread_barrier_wait(barrier);
    pause();
    return NULL;
}

/* Prints how many bytes are in use where the argument lies. */
static void has_many_threads(void)
{
    static pthread_barrier_t barrier;
    pthread_t thread;
    struct statvfs system;
    shared_fd = create("out");
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        require(pthread_create(&thread, NULL, write_and_wait, &barrier) == 0);
    pthread_barrier_wait(&barrier);
    require(statvfs(argument, &system) == 0);
    printf("%lu\n", (system.f_blocks - system.f_bfree) * system.f_frsize);
}

static void *look_for_files(void *prefix)
{
    char name[64];
    for (long i = strtol(argument, NULL, 10); i > 0; i--) {
        snprintf(name, sizeof name, "%s%ld", (const char *)prefix, i);
        require(stat(name, &(struct stat){0}) != 0);
    }
    return NULL;
}

/* Two files are used before and after many others, one of them without being closed. Prints the
 * peak of its memory in KiB. */
static void names_many(void)
{
    pthread_t thread;
    struct rusage usage;
    int kept = create("kept"), closed = create("closed");
    write_bytes(kept, 2);
    write_bytes(closed, 2);
    close(closed);
    require(pthread_create(&thread, NULL, look_for_files, "b") == 0);
    look_for_files("a");
    pthread_join(thread, NULL);
    write_bytes(kept, 2);
    require(read(open("closed", O_RDONLY), (char[2]){0}, 2) == 2);
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
}

static void allow_only(const int calls[], size_t count)
{
    struct sock_filter steps[32] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    for (size_t i = 0; i < count; i++)
        steps[1 + i] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i], count - i, 0);
    steps[1 + count] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
    steps[2 + count] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    require(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0,
                    &(struct sock_fprog){count + 3, steps}) == 0);
}

static void only_writes(void)
{
    int fd = create("out");
    allow_only((const int[]){SYS_write, SYS_exit_group}, 2);
    write_bytes(fd, MANY);
}

static void opens_when_confined(void)
{
    allow_only((const int[]){SYS_openat, SYS_write, SYS_exit_group}, 3);
    write_bytes(create("out"), 2);
    write_bytes(STDOUT_FILENO, 3);
}

static void is_strict(void)
{
    int fd = create("out");
    write_bytes(fd, MANY / 2);
    bool is_confined = prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0;
    write_bytes(fd, MANY / 2);
    if (is_confined)
        syscall(SYS_exit, 0);
}

static void forbids_locks(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_flock, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}) == 0);
    require(system("echo a >by_system") == 0);
    execl("/bin/sh", "sh", "-c", "echo b >by_exec", NULL);
}

static void runs_out_of_descriptors(void)
{
    int fd = create("out"), last = -1;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, 16});
    for (int opened; (opened = open("/dev/null", O_RDONLY)) >= 0;)
        last = opened;
    write_bytes(fd, MANY / 10);
    close(last);
    write_bytes(fd, MANY - MANY / 10);
}

static void runs_out_of_memory(void)
{
    struct rlimit limit;
    int fd = create("during");
    getrlimit(RLIMIT_AS, &limit);
    setrlimit(RLIMIT_AS, &(struct rlimit){1, limit.rlim_max});
    write_bytes(fd, MANY / 10);
    setrlimit(RLIMIT_AS, &limit);
    usleep(10000);
    write_bytes(create("out"), MANY);
}

/* Parent and child write long streaks to one descriptor, by turns. */
static void take_turns(void)
{
    int fd = create("out"), pipes[2][2];
    require(pipe(pipes[0]) == 0 && pipe(pipes[1]) == 0);
    write_bytes(pipes[0][1], 1);
    int who = fork() == 0;
    for (int turn = 0; turn < TURNS; turn++) {
        require(read(pipes[who][0], (char[1]){0}, 1) == 1);
        write_bytes(fd, STREAK);
        write_bytes(pipes[!who][1], 1);
    }
    wait(NULL);
}

/* libc's own lseek is out of the probe's sight, as that of a static program would be. */
static void is_disturbed(void)
{
    off_t (*seek)(int, off_t, int) = dlsym(dlopen("libc.so.6", RTLD_LAZY), "lseek");
    write_bytes(STDOUT_FILENO, STREAK);
    seek(STDOUT_FILENO, 7, SEEK_CUR);
    write_bytes(STDOUT_FILENO, STREAK);
}

static int mark_folder(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)path, (void)status, (void)place;
    return kind == FTW_F ? close(create("seen")) : 0;
}

static void changes_folder(void)
{
    int top = open(".", O_RDONLY);
    require(mkdir("a", 0700) == 0 && chdir("a") == 0 && close(create("1")) == 0);
    require(rename("../a", "../b") == 0 && close(create("2")) == 0);
    require(fchdir(top) == 0 && close(create("3")) == 0);
    require(nftw("b", mark_folder, 4, FTW_CHDIR) == 0);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(reopens_stdin),
                                             CASE(has_many_threads),
                                             CASE(names_many),
                                             CASE(only_writes),
                                             CASE(opens_when_confined),
                                             CASE(is_strict),
                                             CASE(forbids_locks),
                                             CASE(runs_out_of_descriptors),
                                             CASE(runs_out_of_memory),
                                             CASE(take_turns),
                                             CASE(is_disturbed),
                                             CASE(changes_folder),
                                             {0}};
    return run_case(cases, argc, argv);
}
