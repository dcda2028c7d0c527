/* usage: steady_writer COUNT [stubborn]
 * Slurm's task n writes n + 1 bytes to "out<n>" every 5 ms, COUNT times. A stubborn one ignores
 * SIGTERM. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static const char bytes[64];
    long task = strtol(getenv("SLURM_PROCID") ?: "0", NULL, 10);
    char name[32];
    if (argc > 2)
        signal(SIGTERM, SIG_IGN);
    snprintf(name, sizeof name, "out%ld", task);
    int fd = open(name, O_WRONLY | O_CREAT | O_APPEND, 0644);
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        if (write(fd, bytes, (size_t)task + 1) < 0)
            return 1;
        usleep(5000);
    }
    return 0;
}
