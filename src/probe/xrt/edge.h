/* All that the probe needs done to C++ objects. */
#pragma once

#include "accel/record/xrt_abi.h"

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum parameter_type {
    PARAMETER_SCALAR = 0,
    PARAMETER_GLOBAL = 1,
    PARAMETER_CONSTANT = 2,
};

/* One of a kernel's parameters. The texts belong to the kernel. */
struct parameter {
    const char *name, *host_type;
    size_t size;
    int type;       /* a parameter_type, or one that a program cannot set */
    uint64_t group; /* 1 + the memory group that the kernel wants for it; 0 if it does not say */
};

static inline bool is_buffer_parameter(const struct parameter *parameter)
{
    return parameter->type == PARAMETER_GLOBAL || parameter->type == PARAMETER_CONSTANT;
}

typedef void edge_sink(void *context, const void *data, size_t size);

/* Only `call` lets an exception out. */
struct edge {
    /* Shows an exception's text to `observe` as it passes. */
    word (*call)(xrt_function *function, const word arguments[CALL_WORDS],
                 void (*observe)(void *context, const char *text), void *context);
    /* False if the function is missing or throws. */
    bool (*try_call)(xrt_function *function, const word arguments[CALL_WORDS], word *result);

    struct handle (*watch)(struct handle object);
    void (*unwatch)(struct handle watched);
    /* Keeps a watched object alive until `release`. `impl` is NULL if it has died. */
    struct handle (*hold)(struct handle watched);
    void (*release)(struct handle held);
    bool (*has_died)(struct handle watched);

    const char *(*string_text)(const void *string);
    const void *(*view_data)(const void *view, size_t *size);
    /* Gives each key and value of a std::map as text, with its NUL. */
    void (*list_config)(const void *map, bool has_texts, edge_sink *sink, void *context);
    /* Gives all the bytes of a std::istream and leaves it where it was. */
    bool (*read_stream)(void *stream, edge_sink *sink, void *context);

    void (*device_text)(xrt_function *get_info, struct handle device, unsigned key, char *text,
                        size_t size);
    bool (*device_flag)(xrt_function *get_info, struct handle device, unsigned key);
    /* False if this XRT describes parameters in a way we do not know. */
    bool (*list_parameters)(xrt_function *get_args, struct handle kernel, edge_sink *sink,
                            void *context);
    bool (*add_callback)(xrt_function *add_callback, struct handle run,
                         void (*callback)(const void *impl, unsigned state));
};

#ifdef __cplusplus
}
#endif
