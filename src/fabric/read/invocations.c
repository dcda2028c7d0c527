#include "fabric/read/invocations.h"

#include <inttypes.h>

void fabric_note_malformed(struct recording *recording, const struct chunk *chunk, const char *why)
{
    messages_add(&recording->damage, "%s: the chunk at byte %" PRIu64 " is malformed: %s",
                 recording->paths[chunk->file], chunk->offset, why);
}

bool fabric_load_body(struct recording *recording, const struct chunk *chunk, struct bytes *content,
                      struct cursor *body)
{
    struct error error;
    if (!recording_load(recording, chunk, content, &error)) {
        messages_add(&recording->damage, "%s", error.text);
        return false;
    }
    *body = cursor_over(content->data, content->size);
    cursor_take(body, chunk->header.plain_size);
    return true;
}

/* A node that is known by its handshakes alone is active both when it takes a token and when it
 * gives it. That is one firing, so its busiest channel tells. */
double firing_interval(const struct mapped *mapped, uint32_t index)
{
    const struct element *element = &mapped->design.elements[index];
    const struct counts *busiest = NULL;
    for (enum side side = INPUTS; mapped->is_sampled && !element->has_own_states && side < SIDES;
         side++) {
        for (uint32_t i = 0; i < element->channel_count[side]; i++) {
            const struct counts *counts = &mapped->sum.channels[element->channels[side][i]];
            if (!busiest || counts->of[COUNT_ACTIVE] > busiest->of[COUNT_ACTIVE])
                busiest = counts;
        }
    }
    return interval_of(busiest ?: &mapped->sum.elements[index]);
}
