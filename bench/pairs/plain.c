#define _GNU_SOURCE 1
#include "pairs.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SIZE = 64 * MIB,
    FILES = 40000,
    RECORDS = 2000,
};

static int create(const char *name)
{
    unlink(name);
    return open(name, O_WRONLY | O_CREAT, 0600);
}

static void write_large(void)
{
    for (int fd = create("data"), done = 0; done < SIZE; done += MIB)
        require(write(fd, data, MIB) == MIB);
}

static void write_small(void)
{
    for (int fd = create("data"), done = 0; done < SIZE; done += 64)
        require(write(fd, data, 64) == 64); /* planted small-writes */
}

static void read_large(void)
{
    for (int fd = open("data", O_RDONLY); read(fd, data, MIB) > 0;)
        continue;
}

static void read_small(void)
{
    for (int fd = open("data", O_RDONLY); read(fd, data, 32) > 0;) /* planted small-reads */
        continue;
}

static void read_again(void)
{
    int fd = open("data", O_RDONLY);
    for (long piece = 0; piece < 6000; piece++)
        require(pread(fd, data, MIB, piece * MIB % SIZE) == MIB); /* planted repeated-reads */
}

static void write_to_disk(void)
{
    write_large();
    require(fsync(open("data", O_RDONLY)) == 0);
}

static void read_at_random(void)
{
    int fd = open("data", O_RDONLY | O_DIRECT), size = 12 << 10, count = SIZE / size;
    for (long i = 0; i < count; i++)
        require(pread(fd, data, size, i * 2003 % count * size) > 0); /* planted random-reads */
}

static void read_in_order(void)
{
    for (int fd = open("data", O_RDONLY | O_DIRECT); read(fd, data, MIB) > 0;)
        continue;
}

static void log_records(bool syncs_each)
{
    int fd = create("log");
    for (int i = 0; i < RECORDS; i++) {
        require(write(fd, data, 200) == 200);
        if (syncs_each)
            require(fsync(fd) == 0); /* planted frequent-syncs */
    }
    require(fdatasync(fd) == 0);
}

static void sync_each(void)
{
    log_records(true);
}

static void sync_once(void)
{
    log_records(false);
}

static const char *name_of(int number)
{
    static char name[32];
    snprintf(name, sizeof name, "part%d", number);
    return name;
}

static void write_packed(void)
{
    for (int fd = create("packed"), done = 0; done < FILES * 512; done += MIB)
        require(write(fd, data, MIB) == MIB);
}

static void write_one(int number)
{
    int fd = open(name_of(number), O_WRONLY | O_CREAT | O_TRUNC, 0600); /* planted small-files */
    require(write(fd, data, 512) == 512);
    require(close(fd) == 0); /* planted small-files */
}

static void write_many(void)
{
    for (int i = 0; i < FILES; i++)
        write_one(i);
}

static void ask_size_each_time(void)
{
    struct stat status;
    for (int i = 0; i < 1000000; i++)
        require(stat("data", &status) == 0); /* planted metadata */
}

static void ask_size_once(void)
{
    require(stat("data", &(struct stat){0}) == 0);
}

static void read_pieces(bool reopens)
{
    int fd = reopens ? -1 : open("data", O_RDONLY);
    for (long piece = 0; piece < 300000; piece++) {
        fd = reopens ? open("data", O_RDONLY) : fd; /* planted reopened */
        require(pread(fd, data, 4096, piece % 64 * 4096) > 0);
        require(!reopens || close(fd) == 0);
    }
}

static void open_each_time(void)
{
    read_pieces(true);
}

static void open_once(void)
{
    read_pieces(false);
}

static void search_each_time(void)
{
    const char *const folders[] = {"a/data", "b/data", "c/data", "d/data"};
    for (int i = 0; i < 1000000; i++)
        require(open(folders[i % 4], O_RDONLY) < 0); /* planted failed-calls */
}

/* Two processes each work for half a second, and add their results to one file. */
static void take_turns(bool works_under_lock)
{
    pid_t child = fork();
    int fd = open("results", O_WRONLY | O_CREAT | O_APPEND, 0600);
    for (int i = 0; i < 10; i++) {
        usleep(works_under_lock ? 100 : 50000);
        require(flock(fd, LOCK_EX) == 0); /* planted lock-wait */
        usleep(works_under_lock ? 50000 : 100);
        require(write(fd, data, 100) == 100 && flock(fd, LOCK_UN) == 0);
    }
    if (child > 0)
        wait(NULL);
}

static void lock_long(void)
{
    take_turns(true);
}

static void lock_briefly(void)
{
    take_turns(false);
}

int main(int argc, char **argv)
{
    static const struct pair pairs[] = {
        {"small-writes", NULL, write_small, write_large},
        {"small-reads", write_large, read_small, read_large},
        {"repeated-reads", write_large, read_again, read_large},
        {"random-reads", write_to_disk, read_at_random, read_in_order},
        {"frequent-syncs", NULL, sync_each, sync_once},
        {"small-files", NULL, write_many, write_packed},
        {"metadata", write_large, ask_size_each_time, ask_size_once},
        {"reopened", write_large, open_each_time, open_once},
        {"failed-calls", write_large, search_each_time, ask_size_once},
        {"lock-wait", NULL, lock_long, lock_briefly},
        {0}};
    require(argc == 3);
    run_pair(pairs, argv);
    return 0;
}
