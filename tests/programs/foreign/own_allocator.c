/* A program with an allocator that does file I/O under its lock, from its very first call on. It
 * aborts if it is entered again meanwhile. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HEAP_SIZE = 64 << 20,
    HEADER_SIZE = 16,
};

void *malloc(size_t size)
{
    static char *next;
    static volatile int is_locked;
    if (is_locked++)
        abort();
    if (!next)
        next = mmap(NULL, HEAP_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int fd = open("allocations", O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (write(fd, "+", 1) != 1 || close(fd) != 0)
        abort();
    memcpy(next, &size, sizeof size);
    char *block = next + HEADER_SIZE;
    next = block + (size + HEADER_SIZE - 1) / HEADER_SIZE * HEADER_SIZE;
    is_locked--;
    return block;
}

void free(void *block)
{
    (void)block;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size + 1);
}

void *realloc(void *old, size_t size)
{
    size_t old_size = 0;
    if (old)
        memcpy(&old_size, (char *)old - HEADER_SIZE, sizeof old_size);
    void *block = malloc(size);
    return old ? memcpy(block, old, old_size < size ? old_size : size) : block;
}

int main(void)
{
    for (int i = 0; i < 5000; i++) {
        FILE *out = fopen("out", "a");
        if (!out || fputs("line\n", out) < 0 || fclose(out) != 0)
            return 1;
    }
    return 0;
}
