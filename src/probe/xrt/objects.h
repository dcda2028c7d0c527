/* The program's living XRT objects, and what the probe knows about each. */
#pragma once

#include "accel/record/event.h"
#include "base/containers/idmap.h"
#include "base/containers/spans.h"
#include "probe/xrt/buffers/shadow.h"
#include "probe/xrt/call.h"

/* Host memory that one or more buffers are views of. It has the id of the buffer or the user memory
 * that brought it, and in the recording that object lives as long as any view. */
struct memory {
    uint64_t id, size;
    uint8_t *host;         /* NULL if the host has no mapping */
    const uint8_t *device; /* where the device's bytes can be read; NULL on a card */
    bool is_user_memory;
    bool is_earlier; /* than the recording */
    struct object *sub_buffers;
    size_t view_count;
    struct object *busy_views; /* those bound to an unfinished run */
    void *copier;              /* as its device's */
    uint32_t group;
    bool is_cacheable;
    size_t fills; /* transfers into it that have begun, and are not known to have succeeded */

    /* ledger.c and contents.c */
    struct spans states;  /* an enum content_state for each byte that has one */
    struct spans exposed; /* a run has had these shared bytes since the probe saw them */
    size_t owed_count;    /* how often bytes became owed */
    uint64_t host_changes, device_changes; /* each grows whenever that side may have changed */
    struct shadow shadow;                  /* of the host's bytes */
    bool is_all_stored, is_all_exposed;    /* which spare most searches of those two */
    bool starts_blank, was_bound;
    /* looks.c */
    struct shadow device_shadow; /* where those are not the same */
    struct spans watched;        /* looked at in every frame */
    bool is_watched_for_now;     /* watched only until a run is seen to write it */
    bool is_written;             /* a run has been seen to change it */
    bool owes_digest;            /* a run that may write it ended while another had it */
    /* addresses.c */
    struct spans pointers; /* the ids of the buffers whose addresses it holds */
};

static inline bool is_shared(const struct memory *memory)
{
    return memory->host && memory->device == memory->host;
}

struct buffer {
    struct memory *memory;
    struct range range; /* within the memory */
    struct range reach; /* what a kernel gets, which XRT has wrong for some sub-buffers */
    uint64_t base;      /* the id of the outermost buffer that it lies in, or its own */
    bool gave_address;
    bool was_bound; /* to a recorded frame */
    uint64_t address;
    size_t taken_at; /* 1 + the memory's owed_count when all of this view had been taken */
    size_t busy_count;
    struct object *next_busy, **busy_link;
    uint64_t listed_in;             /* 1 + the latest frame that has it among its bindings */
    uint64_t checksum, checksum_at; /* of instructions; and 1 + the memory's host_changes then */
    /* looks.c and look_budget.c */
    uint64_t device_seen_at; /* 1 + the memory's device_changes when its shadow was whole */
    uint64_t turn_time, turn_position, quiet_looks;
    bool wants_digest, has_changed;
};

/* Ids of objects, some of which may have died. */
struct ids {
    uint64_t *items;
    size_t count, capacity;
};

/* A buffer as one run of a frame has it. */
struct bound_buffer {
    uint64_t buffer, kernel;
    uint32_t argument;
    bool is_repeat;        /* an earlier binding of the frame has the same buffer */
    struct range looks[2]; /* what is looked at around the frame */
};

/* A frame that has been started and not seen to finish. */
struct flight {
    uint64_t number; /* the frame's + 1; 0 if there is none */
    bool is_submitted;
    bool is_straggler; /* it has been waited for in vain */
    bool has_shared_memory;
    struct bound_buffer *bindings;
    size_t binding_count, capacity;
};

/* A run or a runlist. */
struct work {
    uint64_t kernel, scratchpad;
    struct ids members; /* a run's buffers by argument, 0 for a scalar; a runlist's runs */
    struct ids strays;  /* by argument, addresses that are in no buffer as far as is known */
    struct flight flight, displaced;
    struct object *earlier, *later; /* in flight, by their starts */
    uint64_t polls, callbacks_due, waiters;
    bool has_callback, gave_packet;
    bool awaits_program; /* we have seen it finish, but XRT needs the program to see that too */
};

struct traced_kernel {
    struct parameter *parameters;
    size_t parameter_count;
    bool knows_parameters;
    size_t instructions;     /* 1 + the parameter that is named for them, or 0 */
    uint64_t written, looks; /* a bit for each argument that was seen to change, in so many looks */
};

struct object {
    uint64_t id;
    enum event_kind kind;
    struct handle watched;
    /* Among the registry's holders; or, for a sub-buffer, among those of its memory. */
    struct object *older, **link;
    /* Of a device or its context: */
    void *copier; /* its xclDeviceHandle, if it has a copy engine */
    bool is_card;
    union {
        void *legacy_handle; /* of a device */
        bool has_xclbin;     /* of a context */
        struct traced_kernel kernel;
        struct buffer buffer;
        struct work work;
    };
};

struct registry {
    uint64_t last_id, frame_count, creation_debt, memory_bytes;
    bool has_cacheable_memory;
    struct idmap by_id, by_impl;
    struct object *holders;           /* of device memory, the newest first */
    struct object *earliest, *latest; /* of the runs and runlists in flight */
    struct idmap memories;            /* by id */
    struct idmap xclbins;             /* a set of UUIDs */
    struct spans host_ranges;         /* the ids of memories */
};

extern struct registry registry;

/* Puts the object first in the list of holders, or of a memory's sub-buffers. */
void object_link(struct object *object, struct object **list);

/* NULL if there is no such living object of that kind. */
struct object *object_find(struct handle handle, enum event_kind kind);
struct object *object_by_id(uint64_t id);
/* The same for an object that `call` uses, stating a gap if it is unknown. */
struct object *object_used(const struct call *call, struct handle handle, enum event_kind kind);
/* The id of a known object, else 0. */
uint64_t id_of(const struct object *object);
/* The id of the device or context that the call names as its owner, else 0 and a gap. */
uint64_t owner_id(const struct call *call);

bool ids_set(struct ids *ids, size_t position, uint64_t id);

void xrt_lack_memory(void);

/* Stops the recording unless `allocated`, and returns that. */
static inline bool xrt_require(bool allocated)
{
    if (!allocated)
        xrt_lack_memory();
    return allocated;
}
