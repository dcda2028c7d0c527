/* Linked into the device and the probe under ThreadSanitizer. A frame's results are ordered by its
 * packet's state, but XRT reads that where the sanitizer does not see it. */
#include <unistd.h>

struct flight;
struct packet;

void __tsan_acquire(void *address);
void __tsan_release(void *address);

/* Each library has one of these two, and both know the address of `environ`. */
__attribute__((weak)) void __real_packet_finish(struct packet *packet, int state);
__attribute__((weak)) void __real_looks_after(const struct flight *flight);
void __wrap_packet_finish(struct packet *packet, int state);
void __wrap_looks_after(const struct flight *flight);

void __wrap_packet_finish(struct packet *packet, int state)
{
    __tsan_release(&environ);
    __real_packet_finish(packet, state);
}

void __wrap_looks_after(const struct flight *flight)
{
    __tsan_acquire(&environ);
    __real_looks_after(flight);
}
