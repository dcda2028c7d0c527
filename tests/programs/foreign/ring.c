/* Through liburing, opens "out", writes 64 blocks of 4 KiB in batches of 8, the last of each batch
 * first, syncs, and reads 100 bytes at the end. With an argument it leaves the ring open.
 * Exits with 77 where the kernel refuses. */
#include <liburing.h>

enum {
    BLOCK = 4096,
    BATCH = 8,
};

static struct io_uring ring;
static char data[BLOCK];

static int finish(int count)
{
    int result = io_uring_submit(&ring);
    for (struct io_uring_cqe *done; count-- > 0 && io_uring_wait_cqe(&ring, &done) == 0;) {
        result = done->res;
        io_uring_cqe_seen(&ring, done);
    }
    return result;
}

int main(int argc, char **argv)
{
    (void)argv;
    if (io_uring_queue_init(BATCH, &ring, 0) != 0)
        return 77;
    io_uring_prep_openat(io_uring_get_sqe(&ring), AT_FDCWD, "out", O_RDWR | O_CREAT, 0600);
    int fd = finish(1);
    for (int first = 0; first < 64; first += BATCH) {
        for (int block = first + BATCH; block-- > first;)
            io_uring_prep_write(io_uring_get_sqe(&ring), fd, data, BLOCK, (__u64)block * BLOCK);
        finish(BATCH);
    }
    io_uring_prep_fsync(io_uring_get_sqe(&ring), fd, 0);
    finish(1);
    io_uring_prep_read(io_uring_get_sqe(&ring), fd, data, BLOCK, 64 * BLOCK - 100);
    int got = finish(1);
    if (argc == 1)
        io_uring_queue_exit(&ring);
    return got != 100;
}
