/* The accelerator layer's events, as the probe writes them and the model reads them. All values
 * here are part of the file format; docs/format.md says what each field holds for each kind. */
#pragma once

#include "base/limits.h"

#include <stdbool.h>
#include <stdint.h>

#define NOTE_BUFFERS "xrt.buffers"
#define NOTE_WINDOW "xrt.window" /* completes "all frames but"; empty if there are none */
#define NOTE_CONTENTS_END "xrt.contents_end" /* the first frame that may lack its bytes */
#define NOTE_XRT_VERSION "xrt.version"
#define NOTE_XRT_SETTING "xrt.setting" /* "Section.key=value"; an empty one comes first */

enum {
    CHUNK_ACCEL_EVENTS = 16,
    UUID_SIZE = 16,
    POINTER_SIZE = 8,
    BANK_MASK = 0xffff, /* of a memory group; the rest names the xclbin's slot */
};

struct event {
    uint64_t kind, thread, time, duration;
    uint64_t object, other; /* ids, counted from 1 in each stream */
    uint64_t offset, size, mode, value;
};

enum {
    EVENT_WIDTH = sizeof(struct event) / sizeof(uint64_t),
};

enum event_kind {
    /* Each of these makes `object`. */
    EVENT_DEVICE = 1,
    EVENT_ELF = 2,
    EVENT_MODULE = 3,
    EVENT_CONTEXT = 4,
    EVENT_KERNEL = 5,
    EVENT_USER_MEMORY = 6,
    EVENT_BUFFER = 7,
    EVENT_RUN = 8,
    EVENT_RUNLIST = 9,

    EVENT_DESTROY = 10,
    EVENT_XCLBIN = 11,
    EVENT_ADD_CONFIG = 12,
    EVENT_UPDATE_QOS = 13,
    EVENT_SET_SCALAR = 14,
    EVENT_SET_BUFFER = 15,
    EVENT_LIST_ADD = 16,
    EVENT_LIST_RESET = 17,
    EVENT_WRITE = 18,
    EVENT_SYNC = 19,
    EVENT_READBACK = 20,
    EVENT_COPY = 21,
    EVENT_UNOBSERVED = 22,
    EVENT_ADDRESS = 23,
    EVENT_START = 24,
    EVENT_WAIT = 25,
    EVENT_FAILURE = 26,
    EVENT_THREAD_END = 27,
    EVENT_SKIP = 28, /* to frame `value`; the next `size` events state what exists by then */
    EVENT_KIND_COUNT,
};

static inline bool makes_object(const struct event *event)
{
    return event->kind >= EVENT_DEVICE && event->kind <= EVENT_RUNLIST;
}

enum buffers_mode {
    BUFFERS_AUTO,
    BUFFERS_SYNCED,
    BUFFERS_SCAN,
    BUFFERS_NONE,
};

#define BUFFERS_MODE_NAMES ((const char *const[]){"auto", "synced", "scan", "none", NULL})

/* Whether the probe compares bound buffers around each frame. */
static inline bool looks_at_buffers(enum buffers_mode mode)
{
    return mode == BUFFERS_AUTO || mode == BUFFERS_SCAN;
}

/* What `mode` holds, by kind of event. */

enum device_mode {
    DEVICE_IS_SOFTWARE = 1 << 0,
    DEVICE_BY_ADDRESS = 1 << 1,
};

enum xclbin_mode {
    XCLBIN_LOAD = 0,
    XCLBIN_REGISTER = 1,
};

/* Together these name the constructor. */
enum context_mode {
    CONTEXT_HAS_UUID = 1 << 0,
    CONTEXT_HAS_ELF = 1 << 1,
    CONTEXT_HAS_NUMBERS = 1 << 2,
    CONTEXT_HAS_TEXTS = 1 << 3,
    CONTEXT_HAS_ACCESS = 1 << 4,
};

enum kernel_mode {
    KERNEL_ON_DEVICE = 0,
    KERNEL_IN_XCLBIN = 1,
    KERNEL_WITH_MODULE = 2,
    KERNEL_IN_ELF = 3,
};

enum buffer_mode {
    BUFFER_PLAIN = 0,
    BUFFER_EXTENDED = 1,
    BUFFER_SUB = 2,
    BUFFER_SCRATCHPAD = 3,
    BUFFER_IMPORTED = 4,
    BUFFER_FORM_MASK = 0xff,
    BUFFER_IS_SHARED = 1 << 8, /* the device works on the host's mapping itself */
    BUFFER_IS_UNMAPPED = 1 << 9,
    BUFFER_IS_DISPLACED = 1 << 10, /* its device address is not where its parent says */
};

enum argument_mode {
    ARGUMENT_IS_UPDATE = 1 << 0,  /* update_arg, which reaches a kernel while it runs */
    ARGUMENT_IS_ADDRESS = 1 << 1, /* the program passed the buffer's device address */
    /* Of a binding: */
    ARGUMENT_IS_UNREACHABLE = 1 << 2, /* the kernel has no connection to the buffer's bank */
    /* Of a scalar, which then means nothing in another process: */
    ARGUMENT_IS_STRAY_ADDRESS = 1 << 3, /* a device address in none of the buffers */
    ARGUMENT_IS_HOST_POINTER = 1 << 4,
    ARGUMENT_IS_BUFFER_OBJECT = 1 << 5, /* the bytes of an xrt::bo */
    ARGUMENT_IS_STALE =
        ARGUMENT_IS_STRAY_ADDRESS | ARGUMENT_IS_HOST_POINTER | ARGUMENT_IS_BUFFER_OBJECT,
};

enum start_mode {
    START_HAS_UNCHECKED_INPUT = 1 << 0, /* the device may have read what the probe did not see */
};

enum sync_mode {
    SYNC_TO_DEVICE = 0,
    SYNC_FROM_DEVICE = 1,
};

/* Why a write's or a readback's bytes were taken. */
enum data_mode {
    DATA_FIRST_USE = 0,
    DATA_SYNC = 1,
    DATA_CALL = 2,     /* bo::write or bo::read */
    DATA_SCAN = 3,     /* found changed */
    DATA_LATE = 4,     /* synced while a run had them, and taken once it had finished */
    DATA_RACING = 5,   /* read back while a run had them */
    DATA_RESTORED = 6, /* the device's bytes, as frames that were not recorded left them */
    DATA_FINAL = 7,    /* the device's bytes as the recorded frames ended, read by the probe */
    DATA_DIGEST = 8,   /* no bytes, but the digest of the device's as a frame left them */
    DATA_CAUSE_MASK = 0xff,
    DATA_IS_OMITTED = 1 << 8,
    /* Of a write: */
    DATA_IS_RESULT = 1 << 9,      /* the device made these bytes, and the host only flushed them */
    DATA_MAY_BE_RESULT = 1 << 10, /* a run has had them, and nothing shows who wrote them */
    DATA_IS_COARSE = 1 << 11,     /* found changed somewhere within the range */
    /* Of a digest, if the probe knows: */
    DATA_HAS_CHANGED = 1 << 12,
    DATA_IS_UNCHANGED = 1 << 13,
    /* Of an omitted write, and only in a temporary recording: its tail is a file's path. */
    DATA_IS_IN_FILE = 1 << 14,
};

static inline enum data_mode cause_of(const struct event *event)
{
    return event->mode & DATA_CAUSE_MASK;
}

static inline bool is_digest(const struct event *event)
{
    return event->kind == EVENT_READBACK && cause_of(event) == DATA_DIGEST;
}

/* Whether it tells of a device address that is stored inside a buffer. */
static inline bool is_pointer(const struct event *event)
{
    return event->kind == EVENT_ADDRESS && event->other;
}

enum wait_mode {
    WAIT_PLAIN = 0,    /* run::wait, which returns the state */
    WAIT_THROWING = 1, /* run::wait2 and runlist::wait */
    WAIT_POLL = 2,
    WAIT_CALLBACK = 3,
    WAIT_ABORT = 4,
    WAIT_NOTICED = 5, /* the program had not looked yet, but the probe saw the run finished */
    WAIT_MODE_COUNT,
};

enum failure_mode {
    FAILURE_OF_CALL = 0,
    FAILURE_OF_START = 1,
    FAILURE_OF_WAIT = 2,
    FAILURE_OF_BANK = 3, /* of binding a buffer that its argument cannot reach */
};

/* XRT's command states. */
enum run_state {
    STATE_UNFINISHED = 0,
    STATE_COMPLETED = 4,
    STATE_ERROR = 5,
    STATE_ABORTED = 6,
    STATE_SUBMITTED = 7,
    STATE_TIMED_OUT = 8,
};

static inline bool state_is_final(uint64_t state)
{
    return state >= STATE_COMPLETED && state != STATE_SUBMITTED;
}

/* The state in the first word of an XRT command packet, which a device may be writing. */
static inline uint32_t packet_state(const uint32_t *packet)
{
    return __atomic_load_n(packet, __ATOMIC_ACQUIRE) & 0xf;
}
