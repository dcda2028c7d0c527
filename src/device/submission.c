#include "device/submission.h"

#include <stdlib.h>

static uint64_t runs_so_far;

static struct submission *create(struct buffer *packet, size_t link_count)
{
    struct submission *submission =
        calloc(1, sizeof *submission + link_count * sizeof(struct link));
    if (!submission)
        return NULL;
    submission->packet = buffer_hold(packet);
    submission->state = STATE_ABORTED;
    submission->link_count = (unsigned)link_count;
    for (size_t i = 0; i < link_count; i++) {
        submission->links[i].run.number = runs_so_far++;
        submission->links[i].run.place = cycles_next_place();
    }
    return submission;
}

static void read_link(struct link *link, struct buffer *packet, const struct unit_images *images)
{
    if (!packet || !packet->packet.words) {
        error_set(&link->run.error, "the runlist names a packet that does not exist");
        return;
    }
    link->packet = buffer_hold(packet);
    struct call call;
    if (packet_take_call(&packet->packet, &call, &link->run.error))
        run_bind(&link->run, &call, images);
}

static struct submission *read_chain(struct buffer *packet, const struct unit_images *images)
{
    struct cursor handles;
    struct error error;
    bool ok = packet_read_chain(&packet->packet, &handles, &error);
    struct submission *submission = create(packet, ok ? handles.left / sizeof(uint64_t) : 1);
    if (submission && !ok)
        submission->links[0].run.error = error;
    for (unsigned i = 0; submission && ok && i < submission->link_count; i++)
        read_link(&submission->links[i], memory_by_handle(cursor_uint(&handles, 8)), images);
    return submission;
}

struct submission *submission_read(struct buffer *packet, const struct unit_images *images)
{
    enum packet_opcode opcode = packet_opcode(&packet->packet);
    if (opcode == OPCODE_CHAIN)
        return read_chain(packet, images);
    if (opcode == OPCODE_ABORT) {
        packet_adopt(&packet->packet);
        return create(packet, 0);
    }
    struct submission *submission = create(packet, 1);
    if (submission)
        read_link(&submission->links[0], packet, images);
    return submission;
}

void submission_execute(struct submission *submission, const struct settings *settings)
{
    submission->state = STATE_COMPLETED;
    while (submission->state == STATE_COMPLETED && submission->completed < submission->link_count) {
        struct run *run = &submission->links[submission->completed].run;
        submission->state = run_execute(run, settings, &submission->aborted);
        submission->completed += submission->state == STATE_COMPLETED;
    }
}

static void finish_link(struct link *link, const struct buffer *chain)
{
    if (link->packet && link->packet != chain)
        packet_finish_link(&link->packet->packet);
    buffer_release(link->packet);
    run_release(&link->run);
}

/* As amdxdna does, this gives only the chain's own packet a state, and puts the health data in the
 * chain's first packet, whichever run timed out. */
void submission_finish(struct submission *submission)
{
    struct packet *packet = &submission->packet->packet;
    if (submission->state == STATE_TIMED_OUT && submission->links[0].packet) {
        const struct run *late = &submission->links[submission->completed].run;
        packet_set_health(&submission->links[0].packet->packet, (uint32_t)late->number,
                          late->invocation.last_node);
    }
    for (unsigned i = 0; i < submission->link_count; i++)
        finish_link(&submission->links[i], submission->packet);
    if (submission->state != STATE_COMPLETED && packet_opcode(packet) == OPCODE_CHAIN)
        packet_set_failed_link(packet, submission->completed);
    packet_finish(packet, submission->state);
    buffer_release(submission->packet);
    free(submission);
}
