/* sites CASE: calls from known lines. Each line that a test looks for has its name in a comment. */
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static int fd;
static char data[1 << 16];
static volatile long sink;

static inline __attribute__((always_inline)) void put_header(void)
{
    sink += write(fd, data, 8); /* header */
}

__attribute__((noinline)) static void put_record(void)
{
    put_header();                  /* record */
    sink += write(fd, data, 4000); /* body */
}

/* Its frame can only be found through an expression. */
__attribute__((noinline)) static void realign(int size)
{
    _Alignas(64) volatile char aligned[64] = {0}, varying[size];
    varying[0] = aligned[0];
    put_record(); /* realigned */
    sink += varying[0];
}

__attribute__((noinline)) static void descend(int depth)
{
    if (depth > 0)
        descend(depth - 1);
    else
        put_record();
    sink++;
}

static void *work(void *unused)
{
    put_record(); /* thread */
    return unused;
}

static void handle(int signal)
{
    sink += write(fd, data, 3); /* handler */
    sink += signal;
}

__attribute__((noinline)) static void be_interrupted(void)
{
    stack_t other = {malloc(16 << 10), .ss_size = 16 << 10};
    sigaltstack(&other, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
    sink += raise(SIGUSR1); /* interrupted */
}

static void run_on_own_stack(void)
{
    static ucontext_t back, fiber;
    getcontext(&fiber);
    fiber.uc_stack.ss_size = 64 << 10;
    fiber.uc_stack.ss_sp =
        mmap(NULL, 64 << 10, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    fiber.uc_link = &back;
    makecontext(&fiber, put_record, 0);
    swapcontext(&back, &fiber);
}

/* Its tables say that the caller's frame lies a gigabyte away. */
void mislead(void (*function)(void));
#ifdef __aarch64__
__asm__(".text\n.type mislead, %function\nmislead:\n.cfi_startproc\nstp x29, x30, [sp, -16]!\n"
        ".cfi_def_cfa_offset 0x40000000\n.cfi_offset x30, -8\nblr x0\nldp x29, x30, [sp], 16\nret\n"
        ".cfi_endproc\n.size mislead, .-mislead");
#else
__asm__(".text\n.type mislead, @function\nmislead:\n.cfi_startproc\nsub $8, %rsp\n"
        ".cfi_def_cfa_offset 0x40000000\ncall *%rdi\nadd $8, %rsp\nret\n.cfi_endproc\n"
        ".size mislead, .-mislead");
#endif

static void be_stormed(void)
{
    signal(SIGPROF, handle);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (int i = 0; i < 3000; i++) {
        void *library = dlopen("libz.so.1", RTLD_NOW);
        descend(i % 20);
        dlclose(library);
    }
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
}

static void use_plugins(char **paths)
{
    for (; *paths; paths++) {
        void *plugin = dlopen(*paths, RTLD_NOW);
        sink += ((long (*)(int))dlsym(plugin, "save"))(fd);
        dlclose(plugin);
    }
}

int main(int argc, char **argv)
{
    pthread_t thread;
    fd = open("out", O_WRONLY | O_CREAT | O_TRUNC, 0600); /* open */
    for (long left = argc > 2 ? strtol(argv[2], NULL, 10) : 1; left > 0 && *argv[1] == 'r'; left--)
        put_record(); /* main */
    if (strcmp(argv[1], "hard") == 0) {
        realign(argc * 8);
        descend(1000);
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, NULL);
        be_interrupted();
        run_on_own_stack();
        mislead(put_record);
    } else if (strcmp(argv[1], "storm") == 0) {
        be_stormed();
    } else if (strcmp(argv[1], "plugins") == 0) {
        use_plugins(argv + 2);
    } else if (strcmp(argv[1], "fork") == 0) {
        put_record();
        if (fork() == 0)
            _exit(work(NULL) != NULL);
        wait(NULL);
    } else if (strcmp(argv[1], "rkill") == 0) {
        raise(SIGKILL);
    }
    return 0;
}
