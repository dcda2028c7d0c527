/* Makes a call of DAOS's and records it, at once or when its event completes.
 *
 * A wrapper is one row, as for libc. It takes twelve words, the last from the stack, which also
 * carries over a structure that is passed by value there. In its expression `a` is those words. */
#pragma once

#include "arch/abi.h"
#include "probe/daos/identity.h"
#include "probe/loader/binding.h"
#include "storage/record/daos_calls.h"

enum {
    DAOS_CALL_WORDS = 12,
};

struct daos_call {
    struct real *real;
    word arguments[DAOS_CALL_WORDS];
    const void *caller;
    const word *more; /* five further arguments; or NULL */
};

/* An operation, and what is needed to finish it. */
struct daos_work {
    struct op op;
    struct io_file *file;
    /* Optional: runs once the call has succeeded, perhaps in a callback, to read what it gave back.
     */
    void (*finish)(struct daos_work *work);
    word outputs[3];
    bool calls_back; /* the program's own code runs within the call */
};

int daos_invoke(const struct daos_call *call);

/* Makes a call that has no event, and fills in the times and the error. Returns false if it is only
 * a part of another call of the same API, and so not to be logged. */
bool daos_time(const struct daos_call *call, struct daos_work *work, int *result);
/* Also finishes and logs it. `event` may be 0. */
int daos_record(const struct daos_call *call, struct daos_work *work, word event);

/* As the process ends. */
void daos_log_unfinished(void);

typedef int daos_function(word, word, word, word, word, word, word, word, word, word, word, word);

#define WRAP_DAOS(id, observation)                                                                 \
    static daos_function wrap_##id;                                                                \
    BINDING(binding_##id, #id, wrap_##id);                                                         \
    static int wrap_##id(word a0, word a1, word a2, word a3, word a4, word a5, word a6, word a7,   \
                         word a8, word a9, word a10, word a11)                                     \
    {                                                                                              \
        const struct daos_call *call =                                                             \
            &(struct daos_call){&binding_##id.real,                                                \
                                {a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11},                \
                                .caller = __builtin_return_address(0)};                            \
        __attribute__((unused)) const word *a = call->arguments;                                   \
        return (observation);                                                                      \
    }
