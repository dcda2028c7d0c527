#include "probe/xrt/hook.h"

#include "arch/arch.h"
#include "probe/core/core.h"
#include "probe/stacks/sampling.h"
#include "probe/xrt/lifetime.h"
#include "probe/xrt/log.h"
#include "probe/xrt/window.h"

/* XRT's plug-ins call its public functions too, and a replay makes them do so again. */
static __thread bool is_within_xrt;

bool hooks_set_within_xrt(bool is_within)
{
    bool earlier = is_within_xrt;
    is_within_xrt = is_within;
    return earlier;
}

bool hooks_are_listening(void)
{
    return !window_is_over() && !is_within_xrt && probe_is_listening() && xrt_load();
}

xrt_function *hook_real(struct hook *hook)
{
    return (xrt_function *)(void *)real_function(&hook->binding->real);
}

/* An argument narrower than a word has anything in its upper bits. */
static void decode(struct call *call, enum role role, word argument)
{
    void *pointer = (void *)argument;
    switch (role) {
    // clang-format off
    case SELF:          call->self = *(struct handle *)pointer; break;
    case OWNER:         call->owner = *(struct handle *)pointer; break;
    case OTHER:         call->other = *(struct handle *)pointer; break;
    case SELF_HANDLE:   call->self.impl = pointer; break;
    case OWNER_HANDLE:  call->owner.impl = pointer; break;
    case OTHER_HANDLE:  call->other.impl = pointer; break;
    case MADE:          call->made_at = pointer; break;
    case DATA:          call->data = pointer; break;
    case SIZE:          call->size = argument; break;
    case OFFSET:        call->offset = argument; break;
    case SOURCE_OFFSET: call->source_offset = argument; break;
    case NUMBER:        call->number = (uint32_t)argument; break;
    case FLAGS:         call->flags = (uint32_t)argument; break;
    case WIDE_FLAGS:    call->flags = argument; break;
    case GROUP:         call->group = (uint32_t)argument; break;
    case ACCESS:        call->access = (uint8_t)argument; call->has_access = true; break;
    case EXCLUSIVE:     call->access = !(uint8_t)argument; break;
    case TEXT:          call->text = pointer; break;
    case STRING:        call->text = xrt->edge->string_text(pointer); break;
    case VIEW:          call->data = xrt->edge->view_data(pointer, &call->size); break;
    case STREAM:        call->stream = pointer; break;
    case UUID:          call->uuid = pointer; break;
    case NUMBERS_MAP:   call->config = pointer; break;
    case TEXTS_MAP:     call->config = pointer; call->config_has_texts = true; break;
    case DURATION:      call->timeout = *(uint64_t *)pointer; break;
    case MILLISECONDS:  call->timeout = (uint32_t)argument; break;
    // clang-format on
    case NO_MORE:
    case IGNORED:
        break;
    }
}

static void call_observe(struct call *call, void (*part)(struct call *call))
{
    if (!part || !xrt_enter())
        return;
    log_set_time(call->end);
    part(call);
    probe_leave();
}

static void observe_failure(void *context, const char *text)
{
    struct call *call = context;
    is_within_xrt = false;
    call->end = log_clock();
    if (!xrt_enter())
        return;
    if (call->hook->observer->failed)
        call->hook->observer->failed(call, text);
    else
        log_failure(call, FAILURE_OF_CALL, 0, text);
    probe_leave();
}

static void conclude_with_site(struct call *call)
{
    enum xrt_site_kind kind = !call->hook->observer->only_moves_bytes ? XRT_START
                              : call->number == SYNC_FROM_DEVICE      ? XRT_DOWNLOAD
                                                                      : XRT_UPLOAD;
    struct schedule *schedule = &schedules[CALLS_OF_XRT];
    struct sample sample = {
        {0, 0, SITE_OF_XRT, kind, 1, kind == XRT_START ? 0 : call->size, call->end - call->start},
        call->end,
        .is_summed = true};
    struct spool *spool = xrt_enter();
    if (!spool)
        return;
    log_set_time(call->end);
    call->hook->observer->after(call);
    sample_count(spool, &sample);
    probe_leave();
    if (sample_is_due(schedule, call->end))
        sample_take(schedule, &sample);
    schedule->latest_end = call->end;
}

void call_conclude(struct call *call)
{
    enum result result = call->hook->result;
    if ((result == RETURNS_HANDLE && !call->result) ||
        (result == RETURNS_ERROR && (int)call->result != 0)) {
        observe_failure(call, "it returned an error");
        return;
    }
    if (result == RETURNS_HANDLE)
        call->made.impl = (void *)call->result;
    else if (call->made_at)
        call->made = *call->made_at;
    call->end = log_clock();
    if (call->hook->observer->has_site && window_is_open() &&
        probe_settings()->stacks != STACKS_OFF)
        conclude_with_site(call);
    else
        call_observe(call, call->hook->observer->after);
}

word intercept(struct hook *hook, word arguments[CALL_WORDS])
{
    xrt_function *real = hook_real(hook);
    const word *a = arguments;
    if (hook->result == RETURNS_OBJECT) {
        arguments[CALL_WORDS - 1] = (word)real;
        real = call_for_object;
    }
    if (!hooks_are_listening() || (hook->observer->only_moves_bytes && !window_is_open()))
        return real(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);

    struct call call = {.hook = hook};
    for (size_t i = 0; i < CALL_WORDS && hook->roles[i]; i++)
        decode(&call, hook->roles[i], arguments[i]);
    call_observe(&call, hook->observer->before);
    if (!call.start)
        call.start = log_clock();
    is_within_xrt = !call.may_call_back;
    call.result = xrt->edge->call(real, arguments, observe_failure, &call);
    is_within_xrt = false;
    call_conclude(&call);
    return call.result;
}
