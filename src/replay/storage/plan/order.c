#include "replay/storage/plan/order.h"

#include "base/app/alloc.h"

struct user {
    struct planned_thread *thread;
    struct user *next;
};

static uint64_t membership_of(const struct resource *resource, const struct planned_thread *thread)
{
    return (uint64_t)resource->round << 32 | thread->number;
}

static void use_gate(struct plan *plan, struct planned_thread *thread, uint32_t number,
                     uint8_t kind)
{
    struct gate *gate = &plan->gates[number];
    gate->needed += kind == STEP_SIGNAL;
    gate->host = gate->host == thread->process->host ? gate->host : SEVERAL_HOSTS;
    plan_add_step(plan, thread, (struct io_step){number, .file = NO_FILE, .kind = kind});
}

/* Returns whether it is new among the users. */
static bool add_user(struct ordering *order, struct resource *resource)
{
    struct user *latest = resource->users;
    if (latest && (latest->thread == order->thread ||
                   idmap_get(&order->memberships, membership_of(resource, order->thread))))
        return false;
    if (latest)
        require_memory(
            idmap_put(&order->memberships, membership_of(resource, latest->thread), latest));
    else
        resource->round = ++order->round_count;
    struct user *user = order->spare_users ?: pool_take(&order->pool, sizeof *user);
    order->spare_users = user->next;
    *user = (struct user){order->thread, latest};
    resource->users = user;
    return true;
}

void order_join(struct ordering *order, struct resource *resource)
{
    add_user(order, resource);
}

static void enter(struct ordering *order, struct resource *resource)
{
    if (add_user(order, resource) && resource->gate)
        use_gate(order->plan, order->thread, resource->gate - 1, STEP_WAIT);
}

/* The users have passed the gate before, so the new one stands for that too. */
bool order_after_all(struct ordering *order, struct resource *resource)
{
    struct plan *plan = order->plan;
    struct user *user = resource->users;
    bool has_others = user && (user->next || user->thread != order->thread);
    if (has_others) {
        *APPEND(plan->gates, plan->gate_count) = (struct gate){.host = user->thread->process->host};
        for (struct user *next; user; user = next) {
            use_gate(plan, user->thread, (uint32_t)plan->gate_count - 1, STEP_SIGNAL);
            idmap_remove(&order->memberships, membership_of(resource, user->thread));
            next = user->next;
            user->next = order->spare_users;
            order->spare_users = user;
        }
        *resource = (struct resource){.gate = (uint32_t)plan->gate_count};
    }
    enter(order, resource);
    return has_others;
}

void order_use(struct ordering *order, struct resource *resource)
{
    if (resource->changer && resource->changer != order->thread)
        order_after_all(order, resource);
    else
        enter(order, resource);
}

void order_change(struct ordering *order, struct resource *resource)
{
    order_after_all(order, resource);
    resource->changer = order->thread;
}

void ordering_free(struct ordering *order)
{
    idmap_free(&order->memberships);
    pool_free(&order->pool);
}
