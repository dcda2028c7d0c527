/* Sets up an io_uring through liburing. Exits with 77 where the kernel refuses. */
#include <liburing.h>

int main(void)
{
    struct io_uring ring;
    return io_uring_queue_init(4, &ring, 0) == 0 ? 0 : 77;
}
