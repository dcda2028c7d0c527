#include "replay/storage/plan/joining.h"

#include "base/app/alloc.h"

#include <fcntl.h>

struct held_call {
    struct call call;
    bool is_empty; /* it has been passed on */
    struct held_call *next;
};

static uint64_t key_of(const struct call *call)
{
    return (uint64_t)call->thread->number << 32 | call->file->position;
}

static void pass_on(struct joining *joining, struct held_call *held)
{
    if (held && !held->is_empty)
        joining->take(&held->call, joining->context);
    if (held)
        held->is_empty = true;
}

static void flush_list(struct joining *joining, struct held_call *held)
{
    for (struct held_call *next; held; held = next) {
        pass_on(joining, held);
        idmap_remove(&joining->by_thread, key_of(&held->call));
        next = held->next;
        held->next = joining->spares;
        joining->spares = held;
    }
}

void joining_flush(struct joining *joining)
{
    size_t position = 0;
    for (struct held_call *held; (held = idmap_next(&joining->by_file, &position));)
        flush_list(joining, held);
    idmap_free(&joining->by_file);
}

static void hold(struct joining *joining, struct held_call *held, const struct call *call)
{
    if (!held) {
        held = joining->spares ?: pool_take(&joining->pool, sizeof *held);
        joining->spares = held->next;
        held->next = idmap_get(&joining->by_file, call->file->position);
        require_memory(idmap_put(&joining->by_file, call->file->position, held) &&
                       idmap_put(&joining->by_thread, key_of(call), held));
    }
    held->call = *call;
    held->is_empty = false;
}

static bool continues(const struct op *held, const struct op *op, uint64_t size)
{
    return held->kind == op->kind && held->api == op->api && held->handle == op->handle &&
           held->offset + held->length == op->offset && held->length + op->length <= size;
}

/* Whether what other threads hold for its file must come first. */
static bool concerns_others(const struct call *call, const struct held_call *first)
{
    unsigned kind = call->op.kind;
    return kind < DIRECTIONS  ? kind != first->call.op.kind || call->op.length == 0
           : kind == OP_CLOSE ? first->call.thread->process == call->thread->process
                              : kind != OP_SEEK && kind != OP_STAT && kind != OP_INQUIRE;
}

void joining_add(struct joining *joining, const struct call *call, uint64_t size)
{
    const struct op *op = &call->op;
    if (joining->keeps_open &&
        (op->kind == OP_CLOSE || (op->kind == OP_OPEN && !(op->offset & O_TRUNC)))) {
        struct held_call *outliving = idmap_get(&joining->by_thread, key_of(call));
        if (outliving) /* no close will flush a stream for it */
            outliving->call.is_stdio = false;
        joining->take(call, joining->context);
        return;
    }
    struct held_call *first = idmap_get(&joining->by_file, call->file->position);
    if (has_two_names(op) || op->kind == OP_REMOVE || op->kind == OP_LOCK)
        joining_flush(joining);
    else if (first && concerns_others(call, first))
        flush_list(joining, idmap_remove(&joining->by_file, call->file->position));
    struct held_call *held = idmap_get(&joining->by_thread, key_of(call));
    struct op *run = held && !held->is_empty ? &held->call.op : NULL;
    bool may_join = is_transfer(op) && op->length > 0 && op->length < size;
    if (run && op->kind == OP_SEEK && op->offset == run->offset + run->length)
        return;
    if (run && may_join && continues(run, op, size)) {
        run->length += op->length;
        run->end += op->end - op->start;
        return;
    }
    if (op->kind != OP_STAT && op->kind != OP_INQUIRE)
        pass_on(joining, held);
    if (may_join)
        hold(joining, held, call);
    else
        joining->take(call, joining->context);
}

void joining_free(struct joining *joining)
{
    idmap_free(&joining->by_file);
    idmap_free(&joining->by_thread);
    pool_free(&joining->pool);
}
