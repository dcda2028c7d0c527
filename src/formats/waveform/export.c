/* Writes an invocation as VCD. Cycle N lasts from N ns to the clock's rise at N + 1. */
#include "base/app/alloc.h"
#include "base/containers/idmap.h"
#include "base/text/digits.h"
#include "fabric/read/reader.h"
#include "fabric/read/tokens.h"
#include "formats/waveform/waveform.h"
#include "store/format/hash.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    TICKS_PER_CYCLE = 10,
    LONGEST_PAUSE = 4096, /* in which the clock is still shown */
};

/* Signals are numbered: these, then each channel's, then each element's. */
enum {
    CLOCK,
    CONFIGURING,
    FIRST_OF_CHANNELS,
    PER_CHANNEL = 3, /* valid, ready, token */
    PER_ELEMENT = 3, /* as enum activity, from ACTIVE */
};

struct exporting {
    FILE *stream;
    const struct fabric_run *run;
    const struct design *design;
    struct cycle_reader events, blocks;
    struct token_reader tokens;
    struct token token;
    bool has_events, has_block, has_token;
    bool *is_channel_shown;
    uint8_t *activities;
    char *shown; /* the value that each single bit was last given */
    struct idmap names;
};

static size_t signal_of_channel(uint32_t channel)
{
    return FIRST_OF_CHANNELS + (size_t)PER_CHANNEL * channel;
}

static size_t signal_of_element(const struct design *design, uint32_t element)
{
    return signal_of_channel(design->count.channels) + (size_t)PER_ELEMENT * element;
}

/* With no "$", which some readers take for the start of a keyword. */
static char *put_id(char *out, size_t signal)
{
    do
        *out++ = (char)('%' + signal % ('~' - '%' + 1));
    while (signal /= '~' - '%' + 1);
    return out;
}

static void declare(const struct exporting *work, unsigned width, size_t signal, const char *stem,
                    const char *name)
{
    char id[16];
    *put_id(id, signal) = 0;
    fprintf(work->stream, "$var wire %u %s %s%s $end\n", width, id, stem, name);
}

/* An identifier that no other part has. The caller frees it. */
static char *identifier_from(struct exporting *work, const char *name)
{
    struct bytes text = {0};
    for (const char *at = name; *at && text.size < 400; at++)
        if (strncmp(at, "->", 2) == 0)
            bytes_format(&text, "_to");
        else
            bytes_format(&text, "%c", isalnum((uint8_t)*at) ? *at : '_');
    bytes_format(&text, "%s", *name ? "" : "_");
    while (!text.failed && idmap_get(&work->names, checksum_of(text.data, text.size)))
        bytes_format(&text, "_%zu", work->names.count);
    require_memory(!text.failed &&
                   idmap_put(&work->names, checksum_of(text.data, text.size), work));
    return (char *)text.data;
}

static void declare_channel(const struct exporting *work, uint32_t channel, const char *stem)
{
    if (!work->is_channel_shown[channel])
        return;
    declare(work, 1, signal_of_channel(channel), stem, "_valid");
    declare(work, 1, signal_of_channel(channel) + 1, stem, "_ready");
    if (work->run->token_chunk_count &&
        work->run->mapped->sum.channels[channel].of[COUNT_TOKEN_HASH])
        declare(work, 64, signal_of_channel(channel) + 2, stem, "_token");
}

static bool is_element_shown(const struct exporting *work, uint32_t element)
{
    return work->events.is_kept[0][element] && work->events.is_kept[1][element];
}

/* Of a filtered trace, it shows only what is known. */
static bool is_activity_shown(const struct exporting *work, uint32_t element,
                              enum activity activity)
{
    enum cycle_kind kind = activity == ACTIVE && is_switch(&work->design->elements[element])
                               ? ROUTE_USE
                               : NODE_FIRE + (activity - ACTIVE);
    return is_element_shown(work, element) && filter_keeps_kind(&work->events.filters[0], kind) &&
           filter_keeps_kind(&work->events.filters[1], kind) &&
           (activity == ACTIVE || !(work->run->outcome.lacks & LACKS_STALLS));
}

static void declare_element(struct exporting *work, uint32_t index)
{
    static const char *const activities[PER_ELEMENT] = {"active", "stall_in", "stall_out"};
    const struct element *element = &work->design->elements[index];
    char *name = identifier_from(work, element->name), stem[32];
    fprintf(work->stream, "$scope module %s $end\n", name);
    free(name);
    for (unsigned i = 0; i < PER_ELEMENT; i++)
        if (is_activity_shown(work, index, ACTIVE + i))
            declare(work, 1, signal_of_element(work->design, index) + i, "", activities[i]);
    for (enum side side = INPUTS; side < SIDES; side++) {
        for (uint32_t i = 0; i < element->channel_count[side]; i++) {
            const struct channel *channel = &work->design->channels[element->channels[side][i]];
            snprintf(stem, sizeof stem, side == INPUTS ? "in%" PRIu32 : "out%" PRIu32,
                     side == INPUTS ? channel->to_port : channel->from_port);
            declare_channel(work, element->channels[side][i], stem);
        }
    }
    fputs("$upscope $end\n", work->stream);
}

static bool is_wanted(const struct exporting *work, uint32_t element)
{
    return !*work->events.filters[1].nodes ||
           (element != NO_INDEX && work->events.is_kept[1][element]);
}

static void write_declarations(struct exporting *work)
{
    const struct design *design = work->design;
    char *name = identifier_from(work, design->kernel);
    fprintf(work->stream,
            "$version weft " WEFT_VERSION " $end\n$timescale 100ps $end\n$scope module %s $end\n",
            name);
    free(name);
    idmap_free(&work->names);
    declare(work, 1, CLOCK, "", "clock");
    declare(work, 1, CONFIGURING, "", "config_reset");
    for (uint32_t c = 0; c < design->count.channels; c++) {
        work->is_channel_shown[c] =
            !(work->run->outcome.lacks & LACKS_HANDSHAKES) &&
            filter_keeps_channel(&work->run->start.filter, design, work->events.is_kept[0], c) &&
            (is_wanted(work, design->channels[c].from) || is_wanted(work, design->channels[c].to));
        declare_channel(work, c, name = identifier_from(work, design->channels[c].name));
        free(name);
    }
    idmap_free(&work->names);
    for (uint32_t e = 0; e < design->count.elements; e++)
        if (is_element_shown(work, e))
            declare_element(work, e);
    idmap_free(&work->names);
    fputs("$upscope $end\n$enddefinitions $end\n", work->stream);
}

static void write_line(const struct exporting *work, const char *line, char *end)
{
    *end++ = '\n';
    fwrite_unlocked(line, 1, (size_t)(end - line), work->stream);
}

static void write_time(const struct exporting *work, uint64_t cycle, bool is_halfway)
{
    char line[32] = "#", *end = cycle ? put_count(line + 1, cycle) : line + 1;
    write_line(work, line, put_count(end, is_halfway * TICKS_PER_CYCLE / 2));
}

static void set_bit(const struct exporting *work, size_t signal, bool is_known, bool is_high)
{
    char line[20] = {"01x"[is_known ? is_high : 2]};
    if (work->shown[signal] != *line)
        write_line(work, line, put_id(line + 1, signal));
    work->shown[signal] = *line;
}

static void write_tokens(struct exporting *work, uint64_t cycle, bool is_known)
{
    for (; work->has_token && work->token.cycle <= cycle;
         work->has_token = token_reader_next(&work->tokens, &work->token)) {
        char line[96] = "b", *end = line + 1;
        if (!is_known || work->token.cycle < cycle ||
            !work->is_channel_shown[work->token.channel] ||
            !work->run->mapped->sum.channels[work->token.channel].of[COUNT_TOKEN_HASH])
            continue;
        for (int bit = 63 - __builtin_clzll(work->token.value | 1); bit >= 0; bit--)
            *end++ = (char)('0' + (work->token.value >> bit & 1));
        *end++ = ' ';
        write_line(work, line, put_id(end, signal_of_channel(work->token.channel) + 2));
    }
}

static void write_activities(struct exporting *work, uint64_t cycle, bool is_known)
{
    memset(work->activities, IDLE, work->design->count.elements);
    for (; work->has_events && work->events.events->cycle <= cycle;
         work->has_events = cycle_reader_next(&work->events))
        for (const struct cycle_event *event = work->events.events;
             event < work->events.events + work->events.count; event++)
            if (event->cycle == cycle && event->element != NO_INDEX && event->kind <= ROUTE_USE)
                work->activities[event->element] =
                    event->kind == ROUTE_USE ? ACTIVE : ACTIVE + event->kind - NODE_FIRE;
    for (uint32_t e = 0; e < work->design->count.elements; e++)
        for (unsigned i = 0; i < PER_ELEMENT; i++)
            if (is_activity_shown(work, e, ACTIVE + i))
                set_bit(work, signal_of_element(work->design, e) + i, is_known,
                        work->activities[e] == ACTIVE + i);
}

static void write_cycle(struct exporting *work, uint64_t cycle)
{
    const struct cycle_block *block = &work->blocks.block;
    bool is_configuring = cycle < work->run->start.first_working_cycle;
    bool is_known = filter_keeps_cycle(&work->events.filters[0], cycle) &&
                    filter_keeps_cycle(&work->events.filters[1], cycle);
    while (work->has_block && block->first + block->length <= cycle)
        work->has_block = cycle_reader_next_block(&work->blocks);
    bool is_in_block = work->has_block && block->first <= cycle;
    write_time(work, cycle, false);
    set_bit(work, CLOCK, true, true);
    set_bit(work, CONFIGURING, true, is_configuring);
    for (uint32_t c = 0; c < work->design->count.channels; c++) {
        uint8_t handshake = is_in_block ? block_handshakes(block, c)[cycle - block->first] : 0;
        /* The file has one clock, so a slower one's stalled token stays between its edges. */
        const char *shown = work->shown + signal_of_channel(c);
        if (handshake & NO_EDGE)
            handshake = shown[0] == '1' && shown[1] == '0' ? VALID : 0;
        for (unsigned i = 0; work->is_channel_shown[c] && i < 2; i++)
            set_bit(work, signal_of_channel(c) + i, is_known && (is_in_block || is_configuring),
                    handshake >> i & 1);
    }
    write_activities(work, cycle, is_known);
    write_tokens(work, cycle, is_known);
    write_time(work, cycle, true);
    set_bit(work, CLOCK, true, false);
}

void vcd_write(struct recording *recording, const struct fabric_run *run,
               const struct filter *filter, FILE *stream)
{
    const struct design *design = &run->mapped->design;
    struct exporting work = {stream,
                             run,
                             design,
                             .is_channel_shown = xcalloc(design->count.channels, sizeof(bool)),
                             .activities = xcalloc(design->count.elements, 1),
                             .shown =
                                 xcalloc(signal_of_element(design, design->count.elements), 1)};
    cycle_reader_open(&work.events, recording, run, filter);
    cycle_reader_open(&work.blocks, recording, run, filter);
    token_reader_open(&work.tokens, recording, run);
    work.has_events = cycle_reader_next(&work.events);
    work.has_block = cycle_reader_next_block(&work.blocks);
    work.has_token = token_reader_next(&work.tokens, &work.token);
    write_declarations(&work);
    uint64_t cycle = max_u64(filter->first, run->start.filter.first),
             last = min_u64(filter->last, run->start.filter.last);
    for (uint64_t pause = 0; cycle < run->cycles && cycle <= last && !ferror(stream); cycle++) {
        if (pause > LONGEST_PAUSE && !work.has_events)
            break;
        cycle = pause > LONGEST_PAUSE ? max_u64(cycle, work.events.events->cycle) : cycle;
        bool has_events = work.has_events && work.events.events->cycle == cycle;
        write_cycle(&work, cycle);
        pause = has_events || (work.has_block && work.blocks.block.first <= cycle) ? 0 : pause + 1;
    }
    write_time(&work, cycle, false);
    set_bit(&work, CLOCK, true, true);
    token_reader_close(&work.tokens);
    cycle_reader_close(&work.blocks);
    cycle_reader_close(&work.events);
    free(work.is_channel_shown);
    free(work.activities);
    free(work.shown);
}
