/* The words of a VCD, from a file, a pipe, gzip or fst2vcd. Only whole lines are given out. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <string.h>
#include <sys/types.h>

/* It lasts until a word of another line is read. */
struct word {
    const char *text;
    size_t size;
};

struct vcd_text {
    const char *at, *limit;
    uint64_t line;
    bool is_flawed; /* it has ended too soon: */
    struct error flaw;

    struct gzFile_s *file;
    pid_t converter;
    uint64_t file_size;
    char *buffer;
    size_t size, capacity;
    bool is_exhausted;
    struct {
        bool is_set;
        uint64_t line;
    } mark;
};

/* Close it whether this fails or not. */
bool vcd_text_open(struct vcd_text *text, const char *path, struct error *error);
void vcd_text_close(struct vcd_text *text);

/* From here the text is held, and seems to end after some megabytes, until it is rewound. */
void vcd_text_mark(struct vcd_text *text);
void vcd_text_rewind(struct vcd_text *text);

/* Ends the text here, and is false. */
PRINTF_LIKE(2) bool vcd_text_reject(struct vcd_text *text, const char *format, ...);

bool vcd_text_refill(struct vcd_text *text);

/* Eight characters, the first of them lowest. The buffer has room for that past any word. */
static inline uint64_t eight_at(const char *at)
{
    uint64_t eight;
    memcpy(&eight, at, sizeof eight);
    return eight;
}

/* It is empty at the end of the line. */
static inline struct word vcd_text_word_in_line(struct vcd_text *text)
{
    const char *start = text->at, *end;
    while (*start == ' ' || *start == '\t')
        start++;
    for (end = start;; end += sizeof(uint64_t)) {
        uint64_t eight = eight_at(end);
        uint64_t spaces = (eight - 0x2121212121212121) & ~eight & 0x8080808080808080;
        if (spaces) {
            text->at = end + __builtin_ctzll(spaces) / 8;
            return (struct word){start, (size_t)(text->at - start)};
        }
    }
}

static inline bool vcd_text_word(struct vcd_text *text, struct word *word)
{
    for (;; text->at++) {
        if (text->at == text->limit && !vcd_text_refill(text))
            return false;
        if ((uint8_t)*text->at > ' ')
            break;
        if (*text->at == 0)
            return vcd_text_reject(text, "it has a zero byte"), false;
        text->line += *text->at == '\n';
    }
    *word = vcd_text_word_in_line(text);
    return true;
}

static inline bool is_word(struct word word, const char *text)
{
    return word.size == strlen(text) && strncasecmp(word.text, text, word.size) == 0;
}

/* Past the next $end. */
bool vcd_text_skip_section(struct vcd_text *text);
