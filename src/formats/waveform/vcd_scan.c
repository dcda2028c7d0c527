#include "formats/waveform/vcd_scan.h"

#include "base/app/alloc.h"
#include "base/range.h"

#include <stdlib.h>

enum digit {
    NO_DIGIT,
    DIGIT_LOW,
    DIGIT_HIGH,
    DIGIT_UNKNOWN,
};

/* Verilog's four values, and VHDL's nine. */
static const uint8_t digits[UINT8_MAX + 1] = {
    ['0'] = DIGIT_LOW,     ['l'] = DIGIT_LOW,     ['L'] = DIGIT_LOW,     ['1'] = DIGIT_HIGH,
    ['h'] = DIGIT_HIGH,    ['H'] = DIGIT_HIGH,    ['x'] = DIGIT_UNKNOWN, ['X'] = DIGIT_UNKNOWN,
    ['z'] = DIGIT_UNKNOWN, ['Z'] = DIGIT_UNKNOWN, ['u'] = DIGIT_UNKNOWN, ['U'] = DIGIT_UNKNOWN,
    ['w'] = DIGIT_UNKNOWN, ['W'] = DIGIT_UNKNOWN, ['-'] = DIGIT_UNKNOWN};

void vcd_scan_watch(struct vcd_scan *scan, uint32_t index)
{
    struct signal *signal = &scan->hierarchy->signals[index];
    if (!signal->words)
        signal->words = pool_take(&scan->values, 4 * words_in(signal) * sizeof(uint64_t));
}

void vcd_scan_begin(struct vcd_scan *scan, struct vcd_text *text, struct hierarchy *hierarchy)
{
    *scan = (struct vcd_scan){text, hierarchy, .is_dumping = true,
                              .changed = xcalloc(hierarchy->signal_count, sizeof(uint32_t))};
    vcd_scan_watch(scan, ALWAYS_HIGH);
    memcpy(hierarchy->signals[ALWAYS_HIGH].words, (uint64_t[]){1, 1, 1, 1}, 4 * sizeof(uint64_t));
}

void vcd_scan_end(struct vcd_scan *scan)
{
    for (size_t i = 0; i < scan->hierarchy->signal_count; i++)
        scan->hierarchy->signals[i] = (struct signal){.width = scan->hierarchy->signals[i].width};
    free(scan->changed);
    pool_free(&scan->values);
}

/* Up to 64 digits. The bits above them are those of `pair`. */
static inline bool read_digits(const char *at, const char *end, uint64_t pair[2])
{
    uint64_t high = pair[0], known = pair[1];
    for (; end - at >= 8 && (eight_at(at) & ~0x0101010101010101ULL) == 0x3030303030303030;
         at += 8) {
        high = high << 8 | ((eight_at(at) & 0x0101010101010101) * 0x8040201008040201) >> 56;
        known = known << 8 | 0xff;
    }
    bool is_valid = true;
    for (; at < end; at++) {
        uint8_t digit = digits[(uint8_t)*at];
        is_valid &= digit != NO_DIGIT;
        high = high << 1 | (digit == DIGIT_HIGH);
        known = known << 1 | (digit != DIGIT_UNKNOWN);
    }
    pair[0] = high;
    pair[1] = known;
    return is_valid;
}

/* A short value is extended to the left: with unknown bits if it starts with one, else with zeros.
 */
static inline bool set_value(const struct signal *signal, struct word value)
{
    uint64_t *pair = words_of(signal, AFTER),
             fill = digits[(uint8_t)*value.text] == DIGIT_UNKNOWN ? 0 : UINT64_MAX;
    bool is_valid = value.size > 0;
    for (size_t left = words_in(signal); left > 0; left--, pair += 2) {
        size_t count = min_u64(value.size, 64);
        value.size -= count;
        pair[0] = 0;
        pair[1] = fill;
        is_valid &= read_digits(value.text + value.size, value.text + value.size + count, pair);
    }
    return is_valid;
}

static bool reject_word(struct vcd_scan *scan, struct word word, const char *problem)
{
    return vcd_text_reject(scan->text, "\"%.*s\" is %s", (int)min_u64(word.size, 40), word.text,
                           problem);
}

static inline bool change(struct vcd_scan *scan, struct word value, struct word id)
{
    const uint32_t *index = hierarchy_id(scan->hierarchy, id);
    if (!index || *index == NO_SIGNAL)
        return reject_word(scan, id, "the id of no signal");
    struct signal *signal = &scan->hierarchy->signals[*index];
    if (!signal->words)
        return true;
    scan->changed[scan->changed_count] = *index;
    scan->changed_count += !signal->has_changed;
    signal->has_changed = true;
    /* PyMTL3 writes Python's 0b before the digits. */
    return set_value(signal, value) ||
           (strncmp(value.text, "0b", 2) == 0 && value.size > 2 &&
            set_value(signal, (struct word){value.text + 2, value.size - 2})) ||
           reject_word(scan, value, "no value");
}

/* Returns whether the moment goes on. Migen's times have a fraction, which only orders them. */
static inline bool read_time(struct vcd_scan *scan, struct word word)
{
    uint64_t time = 0;
    double fraction = 0, unit = 1;
    bool is_valid = word.size > 1 && word.text[1] != '.';
    size_t i = 1;
    for (; i < word.size && word.text[i] != '.'; i++) {
        uint8_t digit = (uint8_t)(word.text[i] - '0');
        is_valid &= digit <= 9 && !__builtin_mul_overflow(time, 10, &time) &&
                    !__builtin_add_overflow(time, digit, &time);
    }
    while (++i < word.size) {
        uint8_t digit = (uint8_t)(word.text[i] - '0');
        is_valid &= digit <= 9;
        fraction += digit * (unit /= 10);
    }
    if (!is_valid || time < scan->time || (time == scan->time && fraction < scan->fraction))
        reject_word(scan, word, is_valid ? "earlier than the time before it" : "no time");
    bool goes_on = time == scan->time && fraction <= scan->fraction;
    scan->next_time = time;
    scan->fraction = fraction;
    return scan->text->is_flawed || goes_on;
}

static void obey(struct vcd_scan *scan, struct word keyword)
{
    if (is_word(keyword, "$dumpoff") || is_word(keyword, "$dumpon"))
        scan->is_dumping = is_word(keyword, "$dumpon");
    else if (!is_word(keyword, "$end") && !is_word(keyword, "$dumpvars") &&
             !is_word(keyword, "$dumpall"))
        vcd_text_skip_section(scan->text);
}

static void leave_moment(struct vcd_scan *scan)
{
    for (size_t i = 0; i < scan->changed_count; i++) {
        struct signal *signal = &scan->hierarchy->signals[scan->changed[i]];
        size_t count = 2 * words_in(signal);
        for (size_t k = 0; k < count; k += 2)
            memcpy(signal->words + k, signal->words + count + k, 2 * sizeof(uint64_t));
        signal->has_changed = false;
    }
    scan->changed_count = 0;
    scan->time = scan->next_time;
}

bool vcd_scan_next(struct vcd_scan *scan)
{
    if (scan->has_ended)
        return false;
    leave_moment(scan);
    for (struct word word; vcd_text_word(scan->text, &word);) {
        char first = *word.text;
        struct word rest = {word.text + 1, word.size - 1};
        if (digits[(uint8_t)first]) {
            change(scan, (struct word){word.text, 1},
                   rest.size ? rest : vcd_text_word_in_line(scan->text));
        } else if ((first | 0x20) == 'b') {
            change(scan, rest, vcd_text_word_in_line(scan->text));
        } else if (first == '#') {
            if (!read_time(scan, word))
                return true;
        } else if ((first | 0x20) == 'r' || (first | 0x20) == 's') {
            change(scan, (struct word){"x", 1}, vcd_text_word_in_line(scan->text));
        } else if (first == '$') {
            obey(scan, word);
        } else {
            reject_word(scan, word, "no change of a value");
        }
    }
    scan->has_ended = true;
    return true;
}
