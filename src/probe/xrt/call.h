/* A hook stands in for one XRT function. Its row in symbols.c says what each argument means, so one
 * observer serves every overload and both of XRT's APIs. */
#pragma once

#include "probe/loader/binding.h"
#include "probe/xrt/library.h"

enum role {
    NO_MORE = 0,
    IGNORED,
    /* Objects: by reference in the C++ API, and as a handle in the C API. */
    SELF,
    SELF_HANDLE,
    OWNER,
    OWNER_HANDLE, /* also an xclDeviceHandle */
    OTHER,
    OTHER_HANDLE,
    MADE, /* where a constructor, or a function that returns an object, puts it */
    /* Values. */
    DATA,
    SIZE,
    OFFSET,
    SOURCE_OFFSET,
    NUMBER, /* an index or a direction */
    FLAGS,
    WIDE_FLAGS,
    GROUP,
    ACCESS,
    EXCLUSIVE, /* the opposite of ACCESS */
    TEXT,
    STRING,
    VIEW,
    STREAM,
    UUID,
    NUMBERS_MAP,
    TEXTS_MAP,
    DURATION,
    MILLISECONDS,
};

/* How a function says that it failed, besides throwing. */
enum result {
    RETURNS_VALUE,
    RETURNS_OBJECT,
    RETURNS_HANDLE, /* the object that it made, or NULL */
    RETURNS_ERROR,  /* non-zero */
};

struct call {
    const struct hook *hook;
    uint64_t start, end;
    word result;
    struct handle self, owner, other, made;
    const struct handle *made_at;

    const void *data, *config;
    void *stream;
    const char *text;
    const uint8_t *uuid;
    uint64_t size, offset, source_offset, flags, timeout;
    uint32_t number, group, access;
    bool has_access, config_has_texts;

    /* From `before` to the other two. */
    uint64_t flight;
    bool was_submitted, is_filling;
    bool may_call_back; /* XRT may run the program's own code within this call */
};

/* Each part is optional, and runs inside the probe. */
struct observer {
    void (*before)(struct call *call);
    void (*after)(struct call *call);
    /* Takes the place of the plain record of a failure. */
    void (*failed)(struct call *call, const char *text);
    bool only_moves_bytes; /* so it is of no interest outside the window */
    bool has_site;         /* it is a start, or a transfer to or from the device */
};

struct hook {
    struct binding *binding;
    const char *name;
    enum result result;
    const struct observer *observer;
    uint32_t mode; /* for the observer: which variant this is */
    uint8_t roles[CALL_WORDS];
};
