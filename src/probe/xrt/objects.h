/* The program's living XRT objects. XRT reuses an object's address at once and older versions
 * export no destructors, so each is watched through a weak reference, which shows its death. */
#pragma once

#include "accel/event.h"
#include "base/idmap.h"
#include "base/spans.h"
#include "probe/xrt/hook.h"

/* Host memory that one or more buffers are views of. It has the id of the buffer or the user memory
 * that brought it, and in the recording that object lives as long as any view. */
struct memory {
    uint64_t id, size;
    uint8_t *host; /* NULL if the host has no mapping */
    bool is_user_memory;
    bool is_earlier; /* than the recording */
    size_t view_count;
    struct object *busy_views; /* those bound to an unfinished run */
    struct spans states;       /* an enum content_state for each byte that has one */
    size_t owed_count;         /* how often bytes became owed */
    uint8_t *shadow;           /* when scanning: the bytes as last seen */
    void *copier;              /* as its device's */
    uint32_t group;
};

struct buffer {
    struct memory *memory;
    struct range range; /* within the memory */
    bool is_shared, gave_address;
    bool was_bound; /* to a recorded frame */
    uint64_t address;
    size_t taken_at; /* 1 + the memory's owed_count when all of this view had been taken */
    size_t busy_count;
    struct object *next_busy, **busy_link;
    struct range last_upload;
    uint64_t last_upload_digest;
};

/* Ids of objects, some of which may have died. */
struct ids {
    uint64_t *items;
    size_t count, capacity;
};

/* A frame that has been started and not seen to finish. */
struct flight {
    uint64_t number; /* the frame's + 1; 0 if there is none */
    bool is_submitted;
    bool is_straggler; /* it has been waited for in vain */
    struct ids buffers;
};

/* A run or a runlist. */
struct work {
    uint64_t kernel, scratchpad;
    struct ids members; /* a run's buffers by argument, 0 for a scalar; a runlist's runs */
    struct flight flight, displaced;
    uint64_t polls, callbacks_due;
    bool has_callback, gave_packet;
    bool awaits_program; /* we have seen it finish, but XRT needs the program to see that too */
};

struct kernel {
    struct parameter *parameters;
    size_t parameter_count;
    bool knows_parameters;
};

struct object {
    uint64_t id;
    enum event_kind kind;
    struct handle watched;
    void *copier; /* of a device or its context: its xclDeviceHandle, if it has a copy engine */
    union {
        void *legacy_handle; /* of a device */
        struct kernel kernel;
        struct buffer buffer;
        struct work work;
    };
};

struct registry {
    uint64_t last_id, frame_count, creation_debt, memory_bytes;
    struct idmap by_id, by_impl;
    struct idmap in_flight;                  /* runs and runlists by id */
    struct idmap memories;                   /* by id */
    struct idmap xclbins;                    /* a set of UUIDs */
    struct spans host_ranges, device_ranges; /* the ids of memories; of buffers */
};

extern struct registry registry;

void objects_forget_all(void);

/* Starts to watch an object that XRT has just made. `weight` is how much the dead could be holding
 * up: 1 for most objects, SIZE_MAX if they must all be found first. NULL when out of memory. */
struct object *object_add(enum event_kind kind, struct handle handle, size_t weight);
void objects_bury_dead(void);
/* Records the object's death and frees it. */
void object_bury(struct object *object);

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
