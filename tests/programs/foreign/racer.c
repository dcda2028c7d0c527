/* Threads write files of their own. Given an argument, they also race for a counter. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static int races;
static volatile int counter;

static void *work(void *number)
{
    char name[32];
    snprintf(name, sizeof name, "out%ld", (long)number);
    int fd = open(name, O_WRONLY | O_CREAT, 0600);
    for (int i = 0; i < 5000 && write(fd, "x", 1) == 1; i++)
        if (races)
            counter++;
    close(fd);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[4];
    races = argv[0] && argc > 1;
    for (long i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
