/* A secret is told by what stands before it, or by a prefix that its issuer gives all. One pass
 * over an argument stops at each name, which is a run of letters, digits, dots, dashes and
 * underscores, and looks at what follows: "://" begins a URL, "=" or ":" a value, and after an
 * option the next word is the value. The name is cut into words at its punctuation and capitals,
 * and those are looked up, so that apiKey is a secret and monkey is none.
 *
 * An argument may be one word with spaces in it, or a whole script. Until a space has been seen it
 * is taken as one word, whose value runs to the end, unless it follows an option such as -c. Where
 * the end of a value is in doubt, more is masked and not less. */
#include "base/text/secrets.h"

#include "base/macros.h"

#include <string.h>

#define SPACES " \t\r\n"

enum {
    LONGEST_LOGIN = 256,
    SHORTEST_TOKEN = 20, /* after its prefix */
};

/* In these lists, each word has a space on both sides. */
static const char SECRET_WORDS[] =
    " key token secret secrets credential credentials authorization "
    "bearer cookie apikey accesskey secretkey privatekey authkey "
    "appkey licensekey masterkey sshkey passcode passwords storepass keypass ";
/* These are secrets only right after one of the next. */
static const char PLURAL_WORDS[] = " keys tokens ";
static const char BEFORE_PLURAL[] = " api access auth ssh private ";
/* Also at the end of a longer word, as in PGPASSWORD. */
static const char *const SECRET_ENDINGS[] = {"password", "passwd", "passphrase", "secret", "token"};
/* Only as a name's last word. */
static const char DOUBTFUL_WORDS[] = " pass pw pwd auth sig signature ";
/* After a secret word, these make the name that of a fact about the secret. */
static const char HARMLESS_AFTER[] =
    " file files path dir stdin fd env id ids name type format size len length bits count limit "
    "budget dim column col field frame frames prefix ttl timeout url uri endpoint jar helper ";
/* Right before one, these make it a flag, or another kind of key or token. */
static const char HARMLESS_BEFORE[] = " no ask prompt max min num per sort partition foreign group "
                                      "public eos bos pad unk sep cls mask stop ";

/* Of GitHub, GitLab, Hugging Face, OpenAI and Anthropic, Slack, PyPI and npm. */
static const char *const TOKEN_PREFIXES[] = {"ghp_",        "gho_",   "ghs_",  "ghu_",
                                             "github_pat_", "glpat-", "hf_",   "sk-",
                                             "xoxb-",       "xoxp-",  "pypi-", "npm_"};

/* Programs whose options cannot be told by their names. */
static const struct known_program {
    const char *name;
    enum secrecy value;
    char letter; /* of the option that takes it */
    bool is_attached_only, has_plain_keys;
} known_programs[] = {
    {"curl", SECRET_IF_PAIR, .letter = 'u'},
    {"sshpass", SECRET, .letter = 'p'},
    {"ssh", .value = NOT_SECRET},     /* whose -p, after sshpass, is a port */
    {"login", SECRET, .letter = 'p'}, /* of docker, podman and the like */
    {"redis-cli", SECRET, .letter = 'a'},
    {"mysql", SECRET, 'p', .is_attached_only = true},
    {"mysqldump", SECRET, 'p', .is_attached_only = true},
    {"mariadb", SECRET, 'p', .is_attached_only = true},
    {"sort", .has_plain_keys = true},
};

struct word {
    const char *start, *end;
};

struct scan {
    struct masker *masker;
    const char *argument, *at;
    const char *copied;     /* all before this has been dealt with */
    const char *no_at_till; /* a URL has looked that far for an @, in vain */
    char *out, *out_end;
    char quote; /* the one that is open */
    bool is_script;
};

static bool is_among(char c, const char *set)
{
    return c && strchr(set, c);
}

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

static bool is_letter(char c)
{
    return is_lower(c) || is_upper(c);
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *end_of_name(const char *at)
{
    while (is_letter(*at) || is_digit(*at) || *at == '_' || *at == '-' || *at == '.')
        at++;
    return at;
}

static size_t length_of(struct word word)
{
    return (size_t)(word.end - word.start);
}

/* `text` is in lower case. */
static bool ends_with(struct word word, const char *text, size_t length)
{
    if (length > length_of(word))
        return false;
    for (const char *at = word.end - length; at < word.end; at++)
        if ((*at | 0x20) != *text++)
            return false;
    return true;
}

static bool is_word(struct word word, const char *text)
{
    return strlen(text) == length_of(word) && ends_with(word, text, length_of(word));
}

static bool is_listed(struct word word, const char *list)
{
    for (const char *end; (end = strchr(++list, ' ')); list = end)
        if ((size_t)(end - list) == length_of(word) && ends_with(word, list, length_of(word)))
            return true;
    return false;
}

static bool is_secret_word(struct word word)
{
    for (size_t i = 0; i < COUNT_OF(SECRET_ENDINGS); i++)
        if (ends_with(word, SECRET_ENDINGS[i], strlen(SECRET_ENDINGS[i])))
            return true;
    return is_listed(word, SECRET_WORDS);
}

/* Takes the first word off a name: "AWSAccessKey2" has AWS, Access and Key. */
static bool take_word(struct word *name, struct word *word)
{
    const char *at = name->start;
    while (at < name->end && !is_letter(*at))
        at++;
    if (at == name->end)
        return false;
    word->start = at++;
    while (is_lower(*at) || (is_upper(*at) && is_upper(at[-1]) && !is_lower(at[1])))
        at++;
    name->start = word->end = at;
    return true;
}

static enum secrecy secrecy_of(const struct masker *masker, struct word name)
{
    const struct known_program *program = masker->program;
    if (program && program->has_plain_keys && is_word(name, "--key"))
        return NOT_SECRET;
    if (program && program->value == SECRET_IF_PAIR && is_listed(name, " --user --proxy-user "))
        return SECRET_IF_PAIR;
    name.start += strncmp(name.start, "-D", 2) == 0 ? 2 : 0;
    bool is_secret = false, is_excused = false;
    struct word last = {name.start, name.start};
    for (struct word word; take_word(&name, &word); last = word) {
        is_excused = is_listed(last, HARMLESS_BEFORE);
        is_secret |= (!is_excused && is_secret_word(word)) ||
                     (is_listed(word, PLURAL_WORDS) && is_listed(last, BEFORE_PLURAL));
    }
    if (is_secret)
        return is_listed(last, HARMLESS_AFTER) ? NOT_SECRET : SECRET;
    return !is_excused && is_listed(last, DOUBTFUL_WORDS) ? SECRET_UNLESS_SMALL_NUMBER : NOT_SECRET;
}

static void put(struct scan *scan, const char *text, size_t length)
{
    size_t space = (size_t)(scan->out_end - scan->out);
    scan->out = mempcpy(scan->out, text, length < space ? length : space);
}

/* Moves past the value, unless it turns out to be no secret. */
static void mask(struct scan *scan, struct word value, enum secrecy secrecy)
{
    size_t length = length_of(value);
    bool is_small_number = length <= 2 && is_digit(*value.start) && is_digit(value.end[-1]);
    if (length == 0 || (secrecy == SECRET_UNLESS_SMALL_NUMBER && is_small_number) ||
        (secrecy == SECRET_IF_PAIR && !memchr(value.start, ':', length)))
        return;
    put(scan, scan->copied, (size_t)(value.start - scan->copied));
    put(scan, SECRET_MASK, strlen(SECRET_MASK));
    scan->at = scan->copied = value.end;
}

/* 1 for a quote, 2 for one with a backslash, as JSON has within a script; else 0. */
static size_t quote_size(const char *at)
{
    return is_among(*at, "'\"") ? 1 : *at == '\\' && is_among(at[1], "'\"") ? 2 : 0;
}

/* Or the end of the text, if the quote at `open` is never closed. */
static const char *closing_quote(const char *open)
{
    size_t size = quote_size(open);
    const char *at = open + size;
    while (*at && strncmp(at, open, size) != 0)
        at += *at == '\\' && at[1] && *open != '\'' ? 2 : 1;
    return at;
}

static bool ends_value(const struct scan *scan, const char *at, const char *stops)
{
    if (*at == scan->quote || is_among(*at, stops))
        return true;
    if (!is_among(*at, ",;&|"))
        return false;
    const char *next = end_of_name(at + 1);
    return (next > at + 1 && *next == '=') ||
           (scan->is_script && *at != ',' && (!at[1] || is_among(at[1], SPACES "&|")));
}

/* Masks up to one of `stops`, the quote that is open, or the next item of a list. */
static void mask_value(struct scan *scan, const char *start, const char *stops,
                       enum secrecy secrecy)
{
    const char *end = start;
    size_t size = quote_size(start);
    if (size && *start != scan->quote) {
        end = closing_quote(start);
        if (*end &&
            (!end[size] || is_among(end[size], SPACES ",;&|)]}") || end[size] == scan->quote)) {
            mask(scan, (struct word){start + size, end}, secrecy);
            scan->at = scan->copied == end ? end + size : scan->at;
            return;
        }
    }
    for (end = start; *end && !ends_value(scan, end, stops); end += *end != 0)
        end = is_among(*end, "'\"") ? closing_quote(end) : end + (*end == '\\' && end[1]);
    mask(scan, (struct word){start, end}, secrecy);
}

static bool is_masked(const char *value)
{
    return strncmp(value, SECRET_MASK, strlen(SECRET_MASK)) == 0 &&
           strchr(SPACES "'\"\\,;&|}", value[strlen(SECRET_MASK)]);
}

/* `scan->at` is at "://". A user's name alone is a secret only on the web, where it is a token. */
static void scan_url(struct scan *scan, struct word scheme)
{
    const char *start = scan->at += 3, *host_end = start + strcspn(start, SPACES "/?#\"");
    const char *colon = memchr(start, ':', (size_t)(host_end - start));
    const char *sign = memrchr(start, '@', (size_t)(host_end - start));
    /* What is no port may be a password with a slash in it. */
    if (!sign && colon && *start != '[' && start > scan->no_at_till &&
        colon + 1 + strspn(colon + 1, "0123456789") < host_end) {
        scan->no_at_till = host_end + strcspn(host_end, SPACES "@");
        sign = *scan->no_at_till == '@' ? scan->no_at_till : NULL;
    }
    if (sign &&
        ((colon && colon < sign) || ends_with(scheme, "http", 4) || ends_with(scheme, "https", 5)))
        mask(scan, (struct word){start, sign}, SECRET);
}

/* `scan->at` is at a colon. Go's driver for MySQL takes user:password@tcp(host), and Oracle's for
 * Java thin:user/password@host. */
static bool scan_database_address(struct scan *scan, struct word name)
{
    const char *start = scan->at + 1, *sign = start;
    while (sign < start + LONGEST_LOGIN && !strchr(SPACES "@", *sign))
        sign++;
    bool is_login =
        *sign == '@' && sign > start && (is_word(name, "thin") || strncmp(sign, "@tcp(", 5) == 0);
    if (is_login)
        mask(scan, (struct word){start, sign}, SECRET);
    return is_login;
}

/* `sign` is at the "=" or ":" after the name. */
static void scan_assignment(struct scan *scan, struct word name, const char *sign)
{
    int before = name.start > scan->argument ? name.start[-1] : 0;
    size_t closing = quote_size(name.end);
    bool is_spaced = *sign == ':' || closing || sign > name.end;
    bool is_header = *sign == ':' && !closing;
    const char *value = sign + 1 + (is_spaced ? strspn(sign + 1, " \t") : 0);
    enum secrecy secrecy = secrecy_of(scan->masker, name);
    bool is_folder = is_word(name, "pwd") && is_among(value[quote_size(value)], "/$");
    if (!secrecy || is_folder || is_masked(value) || (is_spaced && sign[1] == '=') ||
        (is_header && (before == '/' || is_among(sign[1], "/:"))))
        return;
    if (closing == 1 && *name.end == scan->quote)
        scan->quote = 0;
    if (closing)
        scan->at = sign;
    if (!scan->is_script && name.start == scan->argument)
        mask(scan, (struct word){value, value + strlen(value)}, secrecy);
    else if (closing)
        mask_value(scan, value, SPACES ",}", secrecy);
    else if (is_header || (scan->quote && before == scan->quote))
        mask_value(scan, value, "\r\n", secrecy);
    else
        mask_value(scan, value, scan->is_script ? SPACES : "", secrecy);
}

/* An option may be a flag, so what follows is its value only if that is no option itself. */
static bool is_option(const char *word)
{
    size_t letters = word[0] == '-' ? strspn(word + 1, "abcdefghijklmnopqrstuvwxyz-_") : 0;
    return word[0] == '-' &&
           (word[1] == '-' || strchr(SPACES "=", word[1 + (letters ?: !!word[1])]));
}

static void scan_option(struct scan *scan, struct word name)
{
    const struct known_program *program = scan->masker->program;
    bool is_short = program && program->letter && name.start[1] != '-';
    if (is_short && name.start[1] == program->letter && !strchr(SPACES, name.start[2])) {
        if (!is_masked(name.start + 2))
            mask_value(scan, name.start + 2, scan->is_script ? SPACES : "", program->value);
    } else if (strchr(SPACES, *name.end)) {
        scan->masker->next_value =
            is_short && name.end[-1] == program->letter && !program->is_attached_only
                ? program->value
                : secrecy_of(scan->masker, name);
    }
}

/* A name that stands alone may be a program, or the key in `aws configure set KEY VALUE`. */
static void scan_word(struct scan *scan, struct word name)
{
    struct masker *masker = scan->masker;
    for (size_t i = 0; i < COUNT_OF(known_programs); i++)
        if (is_word(name, known_programs[i].name))
            masker->program = &known_programs[i];
    if (masker->expects_key && *name.start != '-')
        masker->next_value = secrecy_of(masker, name);
}

/* A file may be called hf_something too, but has no long run without punctuation. */
static bool is_issued_token(struct word name)
{
    for (size_t i = 0; i < COUNT_OF(TOKEN_PREFIXES); i++) {
        if (strncmp(name.start, TOKEN_PREFIXES[i], strlen(TOKEN_PREFIXES[i])) != 0)
            continue;
        size_t run = 0;
        for (const char *at = name.start; at < name.end && run < SHORTEST_TOKEN; at++)
            run = is_among(*at, "._-") ? 0 : run + 1;
        return run == SHORTEST_TOKEN && !memchr(name.start, '.', length_of(name));
    }
    return false;
}

static void scan_name(struct scan *scan)
{
    struct word name = {scan->at, end_of_name(scan->at)};
    const char *sign = name.end + quote_size(name.end);
    sign += sign > name.end && *sign == ']';
    sign += *name.start == '-' ? 0 : strspn(sign, " ");
    scan->at = name.end;
    if (is_issued_token(name)) {
        mask(scan, name, SECRET);
        return;
    }
    if (strncmp(name.end, "://", 3) == 0) {
        scan_url(scan, name);
        return;
    }
    if (*name.end == ':' && scan_database_address(scan, name))
        return;
    if (*name.start == '-')
        scan_option(scan, name);
    if (scan->at == name.end && is_among(*sign, "=:"))
        scan_assignment(scan, name, sign);
    else if (strchr(SPACES, *name.end))
        scan_word(scan, name);
    scan->masker->expects_key = is_word(name, "set") || is_word(name, "--set");
}

static void scan_punctuation(struct scan *scan)
{
    char c = *scan->at++;
    if (c == '\\' && *scan->at)
        scan->at += quote_size(scan->at) == 1;
    else if (c == '\'' || c == '"')
        scan->quote = (char)(!scan->quote ? c : scan->quote == c ? 0 : scan->quote);
    else if (is_among(c, SPACES))
        scan->is_script = true;
    else if (scan->is_script && !scan->quote && is_among(c, ";|"))
        scan->masker->program = NULL;
}

static void scan_awaited_value(struct scan *scan)
{
    enum secrecy secrecy = scan->masker->next_value;
    const char *value = scan->at;
    scan->masker->next_value = NOT_SECRET;
    if (is_option(value) || is_masked(value))
        return;
    if (value == scan->argument)
        mask(scan, (struct word){value, value + strlen(value)}, secrecy);
    else if (!is_among(*value, ";&|<>"))
        mask_value(scan, value, SPACES, secrecy);
}

static bool announces_script(const char *argument)
{
    size_t length = strnlen(argument, 5);
    return length > 1 && length < 5 && argument[0] == '-' && argument[length - 1] == 'c';
}

void mask_argument(struct masker *masker, const char *argument, char *out, size_t size)
{
    struct scan scan = {masker,   argument, argument,
                        argument, argument, .is_script = masker->expects_script};
    scan.out = out;
    scan.out_end = out + size - 1;
    if (masker->next_value)
        scan_awaited_value(&scan);
    while (*scan.at && scan.at - scan.copied <= scan.out_end - scan.out) {
        if (masker->next_value && !is_among(*scan.at, SPACES) && strncmp(scan.at, "\\\n", 2) != 0)
            scan_awaited_value(&scan);
        else if (end_of_name(scan.at) > scan.at)
            scan_name(&scan);
        else
            scan_punctuation(&scan);
    }
    put(&scan, scan.copied, (size_t)(scan.at - scan.copied));
    *scan.out = 0;
    if (scan.is_script)
        masker->next_value = NOT_SECRET;
    masker->expects_script = announces_script(argument);
}
