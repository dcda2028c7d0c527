/* Events and their queues. Nothing completes until it is polled, and then the newest does first. */
#include "stand_in.h"

#include <errno.h>

struct callback {
    struct callback *next;
    callback_t *function;
    void *context;
};

struct queue {
    pthread_mutex_t lock;
    struct event *running, *done;
};

struct event {
    int error;
    bool is_running, reports_errno;
    struct queue *queue; /* NULL for one that any blocking call moves on */
    struct event *next;
    struct callback *callbacks;
    struct request request;
    ranges_t ranges;
    range_t range;
};
_Static_assert(sizeof(struct event) <= sizeof(event_t), "the program has room for it");

static __thread struct queue own_queue = {.lock = PTHREAD_MUTEX_INITIALIZER};
static __thread bool is_calling_back;

int stand_in_errno(int result)
{
    static const int numbers[][2] = {{0, 0},
                                     {-DER_NO_HDL, EINVAL},
                                     {-DER_INVAL, EINVAL},
                                     {-DER_EXIST, EEXIST},
                                     {-DER_NONEXIST, ENOENT},
                                     {-DER_BUSY, EBUSY},
                                     {-DER_REC2BIG, E2BIG}};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (numbers[i][0] == result)
            return numbers[i][1];
    return EIO;
}

void stand_in_report_errno(event_t *event)
{
    if (event)
        ((struct event *)event)->reports_errno = true;
}

ranges_t *stand_in_ranges(event_t *event)
{
    static __thread struct event blocking;
    struct event *holder = event ? (struct event *)event : &blocking;
    holder->ranges = (ranges_t){.count = 1, .items = &holder->range};
    return &holder->ranges;
}

static int run(const struct request *request)
{
    if (request->object)
        pthread_mutex_lock(&request->object->lock);
    int result = request->run ? request->run(request) : 0;
    if (request->object)
        pthread_mutex_unlock(&request->object->lock);
    return result;
}

static void complete(struct event *event)
{
    int result = run(&event->request), error = result;
    is_calling_back = true;
    for (struct callback *callback; (callback = event->callbacks); free(callback)) {
        event->callbacks = callback->next;
        int refusal = callback->function(callback->context, (event_t *)event, result);
        error = error ? error : refusal;
    }
    is_calling_back = false;
    event->error = event->reports_errno ? stand_in_errno(error) : error;
    event->is_running = false;
    if (event->queue) {
        event->next = event->queue->done;
        event->queue->done = event;
    }
}

static bool complete_newest(struct queue *queue)
{
    struct event *event = queue->running;
    if (event) {
        queue->running = event->next;
        complete(event);
    }
    return event;
}

static struct queue *lock_queue_of(const struct event *event)
{
    struct queue *queue = event->queue ? event->queue : &own_queue;
    pthread_mutex_lock(&queue->lock);
    return queue;
}

int submit(struct request request, event_t *given)
{
    struct event *event = (struct event *)given;
    if (!event) {
        if (is_calling_back)
            return -DER_BUSY;
        while (complete_newest(&own_queue))
            continue;
        return run(&request);
    }
    struct queue *queue = lock_queue_of(event);
    bool was_running = event->is_running;
    if (!was_running) {
        event->request = request;
        event->is_running = true;
        event->next = queue->running;
        queue->running = event;
        if (request.is_immediate)
            complete_newest(queue);
    }
    pthread_mutex_unlock(&queue->lock);
    return was_running ? -DER_BUSY : 0;
}

int daos_eq_create(handle_t *queue)
{
    *queue = (handle_t)calloc(1, sizeof(struct queue));
    return 0;
}

int daos_eq_destroy(handle_t queue, int flags)
{
    if (((struct queue *)queue)->running && !flags)
        return -DER_BUSY;
    free((struct queue *)queue);
    return 0;
}

int daos_eq_poll(handle_t handle, int while_running, int64_t timeout, unsigned room,
                 event_t **events)
{
    (void)while_running, (void)timeout;
    struct queue *queue = (struct queue *)handle;
    unsigned count = 0;
    pthread_mutex_lock(&queue->lock);
    while (count < room && (queue->done || complete_newest(queue)) && queue->done) {
        events[count++] = (event_t *)queue->done;
        queue->done = queue->done->next;
    }
    pthread_mutex_unlock(&queue->lock);
    return (int)count;
}

int daos_event_test(event_t *given, int64_t timeout, bool *is_done)
{
    (void)timeout;
    struct event *event = (struct event *)given;
    struct queue *queue = lock_queue_of(event);
    while (event->is_running && complete_newest(queue))
        continue;
    for (struct event **link = &queue->done; *link; link = &(*link)->next) {
        if (*link == event) {
            *link = event->next;
            break;
        }
    }
    *is_done = !event->is_running;
    pthread_mutex_unlock(&queue->lock);
    return 0;
}

int daos_event_init(event_t *event, handle_t queue, event_t *parent)
{
    *(struct event *)event = (struct event){.queue = (struct queue *)queue};
    return parent ? -DER_INVAL : 0;
}

int daos_event_fini(event_t *given)
{
    struct event *event = (struct event *)given;
    if (event->is_running)
        return -DER_BUSY;
    for (struct callback *callback; (callback = event->callbacks); free(callback))
        event->callbacks = callback->next;
    return 0;
}

int daos_event_register_comp_cb(event_t *event, callback_t *function, void *context)
{
    struct callback **link = &((struct event *)event)->callbacks;
    while (*link)
        link = &(*link)->next;
    if (!(*link = malloc(sizeof **link)))
        abort();
    **link = (struct callback){NULL, function, context};
    return 0;
}
