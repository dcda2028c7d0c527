/* Each part of an expression turns the set of places where it may begin into those where it may
 * end, so nothing is ever tried twice from one place. */
#include "base/text/regex.h"

#include "base/limits.h"
#include "base/macros.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    ENDLESS = -1,
};

struct search {
    const char *text;
    size_t length, words; /* of the text, and of a set */
    int depth;            /* the groups around the present part */
};

/* Each of these gives the rest of the expression, or NULL if it is wrong. */
static const char *pass_choice(struct search *search, const char *regex, uint64_t places[]);

static const char *match_class(const char *regex, unsigned char byte, bool *matches)
{
    static const struct {
        const char *name;
        int (*has)(int);
    } classes[] = {{"[:alnum:]", isalnum}, {"[:alpha:]", isalpha}, {"[:blank:]", isblank},
                   {"[:cntrl:]", iscntrl}, {"[:digit:]", isdigit}, {"[:graph:]", isgraph},
                   {"[:lower:]", islower}, {"[:print:]", isprint}, {"[:punct:]", ispunct},
                   {"[:space:]", isspace}, {"[:upper:]", isupper}, {"[:xdigit:]", isxdigit}};
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (strncmp(regex, classes[i].name, strlen(classes[i].name)) == 0) {
            *matches |= classes[i].has(byte) != 0;
            return regex + strlen(classes[i].name);
        }
    }
    return NULL;
}

static const char *match_list(const char *regex, unsigned char byte, bool *matches)
{
    bool is_negated = *regex == '^';
    const char *first = regex += is_negated;
    while (regex && *regex && (*regex != ']' || regex == first)) {
        if (*regex == '[' && regex[1] && strchr(":.=", regex[1])) {
            regex = match_class(regex, byte, matches);
            continue;
        }
        size_t last = regex[1] == '-' && regex[2] && regex[2] != ']' ? 2 : 0;
        *matches |= byte >= (unsigned char)*regex && byte <= (unsigned char)regex[last];
        regex += last + 1;
    }
    *matches ^= is_negated;
    return regex && *regex ? regex + 1 : NULL;
}

static const char *match_byte(const char *regex, unsigned char byte, bool *matches)
{
    *matches = false;
    if (*regex == '[')
        return match_list(regex + 1, byte, matches);
    bool is_escaped = *regex == '\\';
    if (is_escaped && regex[1] == 'w')
        *matches = isalnum(byte) || byte == '_';
    else if (is_escaped ? strchr("123456789WsSbB<>`'", regex[1]) : strchr("*+?{", *regex))
        return NULL;
    else
        *matches = *regex == '.' || (unsigned char)regex[is_escaped] == byte;
    return regex + is_escaped + 1;
}

static const char *pass_atom(struct search *search, const char *regex, uint64_t places[])
{
    if (*regex == '(') {
        regex = ++search->depth > DEEPEST_REGEX ? NULL : pass_choice(search, regex + 1, places);
        search->depth--;
        return regex && *regex == ')' ? regex + 1 : NULL;
    }
    bool matches, is_anchor = *regex == '^' || *regex == '$';
    const char *rest = is_anchor ? regex + 1 : match_byte(regex, 0, &matches);
    for (size_t word = search->words; rest && word-- > 0;) {
        uint64_t begins = places[word];
        for (places[word] = 0; begins; begins &= begins - 1) {
            size_t at = 64 * word + (size_t)__builtin_ctzll(begins);
            if (is_anchor
                    ? at == (*regex == '^' ? 0 : search->length)
                    : at < search->length &&
                          match_byte(regex, (unsigned char)search->text[at++], &matches) && matches)
                places[at / 64] |= 1ULL << at % 64;
        }
    }
    return rest;
}

static const char *read_bounds(const char *regex, long *least, long *most)
{
    if (*regex != '{') {
        *least = *regex != '*' && *regex != '?';
        *most = *regex == '*' || *regex == '+' ? ENDLESS : 1;
        return regex + (*regex && strchr("*+?", *regex));
    }
    char *end;
    *least = *most = strtol(regex + 1, &end, 10);
    if (*end == ',' && *++end == '}')
        *most = ENDLESS;
    else if (end[-1] == ',')
        *most = strtol(end, &end, 10);
    return *end == '}' && end > regex + 1 && *least >= 0 && *least <= MOST_REGEX_REPEATS &&
                   (end[-1] == ',' || (*most >= *least && *most <= MOST_REGEX_REPEATS))
               ? end + 1
               : NULL;
}

static const char *pass_repeat(struct search *search, const char *atom, uint64_t places[])
{
    long least, most;
    uint64_t latest[search->words + 1];
    struct search dry = {"", 0, 0, search->depth};
    const char *bounds = pass_atom(&dry, atom, latest),
               *rest = bounds ? read_bounds(bounds, &least, &most) : NULL;
    if (strchr("^$", *atom) && rest != bounds)
        return NULL;
    if (!rest || !search->words)
        return rest;
    for (long i = 0; i < least; i++)
        pass_atom(search, atom, places);
    memcpy(latest, places, search->words * sizeof *places);
    for (uint64_t news = 1; news && least != most; least++) {
        pass_atom(search, atom, latest);
        news = 0;
        for (size_t word = 0; word < search->words; word++) {
            news |= latest[word] &= ~places[word];
            places[word] |= latest[word];
        }
    }
    return rest;
}

static const char *pass_choice(struct search *search, const char *regex, uint64_t places[])
{
    uint64_t begins[search->words + 1], ends[search->words + 1];
    size_t size = search->words * sizeof *places;
    memcpy(begins, places, size);
    memset(places, 0, size);
    for (;; regex++) {
        memcpy(ends, begins, size);
        while (regex && *regex && *regex != '|' && !(*regex == ')' && search->depth))
            regex = pass_repeat(search, regex, ends);
        for (size_t word = 0; word < search->words; word++)
            places[word] |= ends[word]; // NOLINT(clang-analyzer-core.uninitialized.Assign)
        if (!regex || *regex != '|')
            return regex;
    }
}

/* With sets of no words, only the expression is read. */
bool regex_is_valid(const char *regex)
{
    return strlen(regex) <= LONGEST_REGEX &&
           pass_choice(&(struct search){.text = ""}, regex, &(uint64_t){0});
}

bool regex_matches(const char *regex, const char *text)
{
    struct search search = {text, strlen(text), .words = strlen(text) / 64 + 1};
    uint64_t places[search.words], found = 0;
    memset(places, 0xff, sizeof places);
    places[search.words - 1] >>= 63 - search.length % 64;
    pass_choice(&search, regex, places);
    for (size_t word = 0; word < search.words; word++)
        found |= places[word];
    return found;
}
