#include "formats/waveform/activity.h"

#include "base/app/alloc.h"
#include "base/random.h"
#include "base/range.h"
#include "formats/waveform/vcd_scan.h"

#include <stdlib.h>

static uint64_t mix(uint64_t hash, uint64_t more)
{
    return random_next(&(uint64_t){hash * 3 + more});
}

static void watch_bits(struct dump_activity *activity, struct vcd_scan *scan, uint32_t signal)
{
    vcd_scan_watch(scan, signal);
    if (!activity->signals[signal].of_bits)
        activity->signals[signal].of_bits =
            pool_take(&activity->pool, scan->hierarchy->signals[signal].width * sizeof(uint64_t));
}

static void note_change(struct signal_activity *signal_activity, const struct signal *signal,
                        uint64_t time, bool is_first)
{
    const uint64_t *before = words_of(signal, BEFORE), *after = words_of(signal, AFTER);
    for (size_t word = 0; word < words_in(signal); word++) {
        uint64_t toggled = before[2 * word] ^ after[2 * word];
        if (!toggled)
            continue;
        signal_activity->changes += !is_first;
        signal_activity->of_values = mix(mix(signal_activity->of_values, time), after[2 * word]);
        for (; signal_activity->of_bits && toggled; toggled &= toggled - 1) {
            size_t bit = 64 * word + (size_t)__builtin_ctzll(toggled);
            uint64_t *of_bit = &signal_activity->of_bits[bit];
            if (bit < signal->width)
                *of_bit = is_first ? 1 : mix(*of_bit >> 1, time) << 1 | (*of_bit & 1);
        }
    }
}

static void note_step(struct dump_activity *activity, uint64_t step)
{
    activity->moments++;
    if (step == 0)
        return;
    activity->least_step = min_u64(activity->least_step ?: step, step);
    for (uint64_t rest = activity->step; rest;) {
        uint64_t remainder = step % rest;
        step = rest;
        rest = remainder;
    }
    activity->step = step;
}

void activity_observe(struct dump_activity *activity, struct vcd_text *text,
                      struct hierarchy *hierarchy, const struct ports *ports)
{
    struct vcd_scan scan;
    *activity = (struct dump_activity){
        .signals = xcalloc(hierarchy->signal_count, sizeof *activity->signals)};
    vcd_text_mark(text);
    vcd_scan_begin(&scan, text, hierarchy);
    for (uint32_t signal = ALWAYS_HIGH; signal < hierarchy->signal_count; signal++)
        if (hierarchy->signals[signal].width == 1)
            watch_bits(activity, &scan, signal);
    for (size_t i = 0; i < ports->count; i++) {
        const struct handshake_taps *taps = &ports->items[i].taps;
        watch_bits(activity, &scan, taps->valid.signal);
        watch_bits(activity, &scan, taps->ready.signal);
        if (taps->field_count)
            vcd_scan_watch(&scan, taps->data->signal);
    }
    /* The last moment may have been seen only in part. */
    for (bool is_first = true; vcd_scan_next(&scan) && !scan.has_ended;
         is_first &= scan.changed_count == 0) {
        if (!is_first || scan.changed_count)
            note_step(activity, scan.next_time - scan.time);
        for (size_t i = 0; i < scan.changed_count; i++)
            note_change(&activity->signals[scan.changed[i]], &hierarchy->signals[scan.changed[i]],
                        scan.time, is_first);
    }
    activity->is_flawed = text->is_flawed;
    activity->flaw = text->flaw;
    vcd_scan_end(&scan);
    vcd_text_rewind(text);
}

void activity_free(struct dump_activity *activity)
{
    free(activity->signals);
    pool_free(&activity->pool);
}
