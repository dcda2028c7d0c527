/* Moves the offset of "out" in every way that a recorder has to follow. */
#include <fcntl.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    static _Alignas(8) char data[100];
    int fd = open("out", O_RDWR | O_CREAT | O_TRUNC, 0600), copy = dup(fd);
    long total = write(fd, data, 10) + write(copy, data, 20) + pwrite(fd, data, 5, 90);
    total += writev(fd, (struct iovec[]){{data, 3}, {data, 4}}, 2);
    if (fork() == 0)
        _exit(write(fd, data, 8) != 8);
    wait(NULL);
    total += write(fd, data, 1) + write(open("out", O_WRONLY | O_APPEND), data, 9);
    lseek(copy, -4, SEEK_END);
    total += fsync(fd) + read(fd, data, 100);
    return total != 10 + 20 + 5 + 7 + 1 + 9 + 4;
}
