#include "formats/waveform/values.h"

#include "base/random.h"
#include "formats/waveform/bus_ports.h"

struct moment {
    const struct hierarchy *hierarchy;
    enum moment_side side;
};

/* Up to 64 bits. Those that are not known are low. */
struct bits {
    uint64_t high, known;
};

void watch_wire(struct vcd_scan *scan, const struct wire *wire)
{
    const struct handshake_taps *taps = &wire->taps;
    const uint32_t signals[] = {
        taps->valid.signal,     taps->ready.signal,    taps->gate.signal,    taps->valid_too.signal,
        taps->ready_too.signal, taps->masks[0].signal, taps->masks[1].signal};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        vcd_scan_watch(scan, signals[i]);
    for (size_t i = 0; i < taps->field_count; i++)
        vcd_scan_watch(scan, taps->data[i].signal);
    for (size_t f = 0; wire->bus && f < BUS_FIELDS; f++)
        if (f != FIELD_DATA)
            vcd_scan_watch(scan, wire->bus->fields[f].signal);
}

static uint64_t lowest_bits(uint32_t count)
{
    return count >= 64 ? UINT64_MAX : (1ULL << count) - 1;
}

/* Of the field, from its bit `first` on. */
static inline struct bits bits_of(struct moment at, struct field field, uint32_t first)
{
    uint32_t bit = field.low + first, count = field.width - first, shift = bit % 64;
    const uint64_t *pair = words_of(&at.hierarchy->signals[field.signal], at.side) + bit / 64 * 2;
    struct bits bits = {pair[0] >> shift, pair[1] >> shift};
    if (shift && shift + count > 64) {
        bits.high |= pair[2] << (64 - shift);
        bits.known |= pair[3] << (64 - shift);
    }
    return (struct bits){bits.high & lowest_bits(count), bits.known & lowest_bits(count)};
}

/* Which of `count` bits of the data, from `first` on, no mask is known to leave out. */
static uint64_t unmasked_bits(struct moment at, const struct handshake_taps *taps, uint32_t first,
                              uint32_t count)
{
    uint64_t kept = lowest_bits(count);
    for (const struct field *mask = taps->masks; mask < taps->masks + MASKS; mask++) {
        if (!mask->width)
            continue;
        uint32_t size = taps->masked.width / mask->width, lane = first / size;
        struct bits lanes = bits_of(at, *mask, lane);
        for (uint64_t off = lanes.known & ~lanes.high; off; off &= off - 1) {
            uint32_t start = (lane + (uint32_t)__builtin_ctzll(off)) * size;
            if (start >= first + count)
                break;
            kept &=
                ~lowest_bits(start + size - first) | lowest_bits(start > first ? start - first : 0);
        }
    }
    return kept;
}

/* Up to 64 bits are the token's value. A wider token is known by its hash. A side band with no
 * known bit is one that is not connected. */
static void sample_data(struct moment at, const struct handshake_taps *taps, struct sample *sample)
{
    uint64_t taken = 0, *value = &sample->value;
    for (size_t f = 0; f < taps->field_count; f++) {
        struct field field = taps->data[f];
        bool is_masked = field.signal == taps->masked.signal && field.low == taps->masked.low;
        for (uint32_t first = 0; first < field.width; first += 64) {
            uint32_t count = (uint32_t)min_u64(64, field.width - first);
            struct bits bits = bits_of(at, field, first);
            uint64_t kept = is_masked ? unmasked_bits(at, taps, first, count) : lowest_bits(count);
            sample->is_data_unknown |= (kept & ~bits.known) && (f < taps->main_count || bits.known);
            *value = (taken += count) > 64
                         ? random_next(&(uint64_t){*value}) ^ (bits.high & kept)
                         : (count < 64 ? *value << count : 0) | (bits.high & kept);
        }
    }
}

/* `otherwise` if it has no such field, or nothing drives that. */
static uint64_t number_in(struct moment at, struct field field, uint64_t otherwise)
{
    struct bits bits = field.width ? bits_of(at, field, 0) : (struct bits){0, 0};
    return bits.known ? bits.high : otherwise;
}

static uint64_t strobed_bytes(struct moment at, const struct wire *wire)
{
    struct field strobe = wire->bus->fields[FIELD_STROBE];
    uint64_t off = 0;
    for (uint32_t first = 0; first < strobe.width; first += 64) {
        struct bits bits = bits_of(at, strobe, first);
        off += (uint64_t)__builtin_popcountll(bits.known & ~bits.high);
    }
    return wire->beat_bytes - (off ? wire->beat_bytes * off / strobe.width : 0);
}

static struct beat sample_beat(struct moment at, const struct wire *wire)
{
    const struct bus_port *bus = wire->bus;
    const struct field *fields = bus->fields;
    struct beat beat = {.id = number_in(at, fields[FIELD_ID], 0),
                        .is_last = number_in(at, fields[FIELD_LAST], 0)};
    if (bus->role != REQUEST) {
        beat.bytes = bus->role == WRITE_DATA ? strobed_bytes(at, wire) : 0;
        return beat;
    }
    beat.is_write = number_in(at, fields[FIELD_WRITE], bus->kind == WRITES);
    beat.address = number_in(at, fields[FIELD_ADDRESS], 0);
    /* AXI counts a burst's beats from 0, and Avalon from 1. APB's strobes are low in a read. */
    beat.length = max_u64(number_in(at, fields[FIELD_LENGTH], 0) + (bus->protocol == AXI4), 1);
    uint64_t size = number_in(at, fields[FIELD_SIZE], UINT64_MAX);
    beat.bytes = size < 8                                 ? 1ULL << size
                 : bus->protocol == APB && !beat.is_write ? wire->beat_bytes
                                                          : strobed_bytes(at, wire);
    return beat;
}

static bool is_high(struct moment at, struct tap tap)
{
    return tap.signal != NO_SIGNAL && level_of(at.hierarchy, tap, at.side) == HIGH;
}

void sample_wire(const struct hierarchy *hierarchy, const struct wire *wire, enum moment_side side,
                 struct sample *sample, struct beat *beat)
{
    const struct handshake_taps *taps = &wire->taps;
    struct moment at = {hierarchy, side};
    enum level valid = level_of(hierarchy, taps->valid, side),
               ready = level_of(hierarchy, taps->ready, side);
    if (wire->bus) {
        enum level gate = taps->gate.signal ? level_of(hierarchy, taps->gate, side) : HIGH;
        valid = is_high(at, taps->valid_too) ? HIGH : gate == HIGH || valid == LOW ? valid : gate;
        /* An answer means nothing while nothing is asked. */
        ready = is_high(at, taps->ready_too)                          ? HIGH
                : wire->is_answer && valid == LOW && ready == UNKNOWN ? LOW
                                                                      : ready;
    }
    *sample = (struct sample){0, (valid == HIGH) * VALID | (ready == HIGH) * READY,
                              taps->field_count > 0, valid == UNKNOWN || ready == UNKNOWN,
                              .may_withdraw = taps->may_withdraw || taps->is_internal};
    if (valid == HIGH && sample->has_data)
        sample_data(at, taps, sample);
    if (valid == HIGH && wire->bus && (ready == HIGH || wire->is_answer)) {
        *beat = sample_beat(at, wire);
        sample->beat = beat;
    }
}
