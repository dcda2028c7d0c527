/* Programs that make life hard for a recorder. Each prints what a recorder must not change.
 * usage: hard_cases CASE [ARGUMENT] */
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <weft/mark.h>

#include "cases.h"

enum {
    MANY = 20000, /* several drains */
};

static int shared_fd;
static atomic_long handled;
static sigjmp_buf escape;

static void write_many(int fd)
{
    for (int i = 0; i < MANY; i++)
        require(write(fd, data, 1) == 1);
}

static void closes_everything(void)
{
    write_many(create("first"));
    for (int fd = 3; fd < 1024; fd++)
        close(fd);
    int fd = create("second");
    write_many(fd);
    printf("%d\n", fd);
}

static void *keep_writing(void *unused)
{
    for (;;)
        require(pwrite(shared_fd, data, 1, 0) == 1);
    return unused;
}

/* The recorder's descriptor for a drain has the very number that this keeps taking over. */
static void replaces_descriptors(void)
{
    shared_fd = create("busy");
    int victim = create("victim");
    pthread_t thread;
    require(pthread_create(&thread, NULL, keep_writing, NULL) == 0);
    for (int i = 0; i < 5 * MANY; i++)
        require(dup2(victim, victim + 1) >= 0 && close_range(victim + 1, ~0U, 0) == 0);
    printf("%ld\n", lseek(victim, 0, SEEK_END));
}

static void has_no_descriptor_left(void)
{
    int fd = create("out");
    struct rlimit limit;
    require(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = fd + 1;
    require(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    write_many(fd);
    printf("%d\n", dup(fd));
    require(close(fd) == 0);
}

static void changes_user(void)
{
    int fd = create("out");
    require(chdir("/") == 0 && setuid(65534) == 0);
    write_many(fd);
    require(system("echo child") == 0);
}

static void write_in_handler(int number)
{
    int saved_errno = errno;
    char name[] = "handler0";
    name[7] = (char)('0' + handled % 10);
    int fd = open(name, O_WRONLY | O_CREAT | O_APPEND, 0600);
    require(write(fd, data, 1) == 1 && close(fd) == 0);
    handled++;
    errno = saved_errno;
    if (*argument == 'j')
        siglongjmp(escape, number);
    if (*argument == 'e' && handled == 500)
        _exit(0);
}

/* The handler's stack is small, and has a guard page below it. */
static void calls_from_a_handler(void)
{
    enum {
        SIZE_OF_SIGNAL_FRAME = 51
    }; /* AT_MINSIGSTKSZ */
    size_t size = (getauxval(SIZE_OF_SIGNAL_FRAME) ?: 2048) + (*argument == 's' ? 3072 : 1 << 16);
    char *stack =
        mmap(NULL, size + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(mprotect(stack, 4096, PROT_NONE) == 0 &&
            sigaltstack(&(stack_t){stack + 4096, 0, size}, NULL) == 0);
    sigaction(
        SIGALRM,
        &(struct sigaction){.sa_handler = write_in_handler, .sa_flags = SA_ONSTACK | SA_RESTART},
        NULL);
    shared_fd = create("out");
    close(open("out", O_RDONLY)); /* binds the handler's calls, which takes much stack */
    require(write(shared_fd, data, 1) == 1);
    sigsetjmp(escape, 1);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, *argument == 'j' ? 0 : 200}, {0, 200}}, NULL);
    while (handled < 2000)
        require(write(shared_fd, data, 1) == 1);
    signal(SIGALRM, SIG_IGN);
}

static void *write_until_cancelled(void *stream)
{
    for (;;)
        require(write(shared_fd, data, 1) == 1 && fputs("line\n", stream) >= 0 &&
                fflush(stream) == 0);
    return NULL;
}

static void cancels_threads(void)
{
    shared_fd = create("out");
    FILE *stream = fopen("lines", "w");
    for (int i = 0; i < 200; i++) {
        pthread_t thread;
        void *result;
        require(pthread_create(&thread, NULL, write_until_cancelled, stream) == 0);
        usleep(i * 10);
        require(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 &&
                result == PTHREAD_CANCELED);
    }
    require(fputs("done\n", stream) >= 0 && fclose(stream) == 0);
}

static void *write_a_little(void *unused)
{
    require(pwrite(shared_fd, data, 1, 0) == 1);
    return unused;
}

static void starts_many_threads(void)
{
    shared_fd = create("out");
    for (int i = 0; i < 1000; i++)
        in_threads(2, write_a_little, NULL);
}

/* The files' sizes then say how many calls had reached the kernel. */
static void *write_to_several(void *unused)
{
    static atomic_int next;
    int fds[3];
    for (int i = 0; i < 3; i++) {
        char name[16];
        snprintf(name, sizeof name, "part%d", next++);
        fds[i] = open(name, O_WRONLY | O_CREAT, 0600);
    }
    for (unsigned i = 0;; i++)
        require(write(fds[i / 5 % 3], data, 1) == 1);
    return unused;
}

static void exits_while_threads_write(void)
{
    pthread_t thread;
    for (int i = 0; i < 2; i++)
        require(pthread_create(&thread, NULL, write_to_several, NULL) == 0);
    usleep(30000);
}

/* Starts ARGUMENT writers, one after another, each in a folder of its own, and kills each at a
 * random moment. However busy the machine is, one in sixteen first fills a journal. */
static void kills_writers(void)
{
    unsigned seed = 1;
    for (long i = 0; i < strtol(argument, NULL, 10); i++) {
        char name[32];
        snprintf(name, sizeof name, "%ld", i);
        pid_t writer = fork();
        if (writer == 0) {
            require(mkdir(name, 0700) == 0 && chdir(name) == 0);
            write_to_several(NULL);
        }
        snprintf(name, sizeof name, "%ld/part0", i);
        for (struct stat part; i % 16 == 0 && (stat(name, &part) != 0 || part.st_size < 1500);)
            usleep(500);
        usleep((unsigned)rand_r(&seed) % 12000);
        require(kill(writer, SIGKILL) == 0 && waitpid(writer, NULL, 0) == writer);
    }
}

static void marks_phases(void)
{
    int fd = create("out");
    weft_mark_begin("epoch 1");
    require(write(fd, data, 10) == 10);
    weft_mark_begin("checkpoint");
    require(write(fd, data, 200) == 200 && fsync(fd) == 0);
    usleep(5000);
    weft_mark_end();
    weft_mark_end();
    weft_mark_end();
    require(write(fd, data, 5) == 5);
    weft_mark_begin("never ended");
    require(write(fd, data, 3000) == 3000);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(closes_everything),
                                             CASE(replaces_descriptors),
                                             CASE(has_no_descriptor_left),
                                             CASE(changes_user),
                                             CASE(calls_from_a_handler),
                                             CASE(cancels_threads),
                                             CASE(starts_many_threads),
                                             CASE(exits_while_threads_write),
                                             CASE(kills_writers),
                                             CASE(marks_phases),
                                             {0}};
    return run_case(cases, argc, argv);
}
