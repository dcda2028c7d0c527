/* Linked into the device and the probe under ThreadSanitizer, to tell it who may read a buffer. */
#include <unistd.h>

struct flight;
struct packet;

void AnnotateIgnoreReadsBegin(const char *file, int line);
void AnnotateIgnoreReadsEnd(const char *file, int line);
void __tsan_acquire(void *address);
void __tsan_release(void *address);

/* Each library has only some of these. */
__attribute__((weak)) void __real_packet_finish(struct packet *packet, int state);
__attribute__((weak)) void __real_looks_after(const struct flight *flight);
__attribute__((weak)) void __real_window_contents_take_final(void);
void __wrap_window_contents_take_final(void);
void __wrap_packet_finish(struct packet *packet, int state);
void __wrap_looks_after(const struct flight *flight);

/* A frame's results are ordered by its packet's state, but XRT reads that where the sanitizer does
 * not see it. `environ` is just an address that both libraries know. */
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

/* As a window closes, the probe knowingly reads buffers that other threads may be filling. */
void __wrap_window_contents_take_final(void)
{
    AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
    __real_window_contents_take_final();
    AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
}
