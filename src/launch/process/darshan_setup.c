#include "launch/process/darshan_setup.h"

#include "base/os/environment.h"
#include "base/os/rawio.h"
#include "base/text/regex.h"
#include "base/text/text_file.h"
#include "launch/process/site.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define PREFIX "DARSHAN_"
#define BLANKS " \t\r"
#define OLD_TRACE_VARIABLE "DXT_ENABLE_IO_TRACE"

/* In the order of their ids. */
static const char *const module_names[] = {
    "NULL",        "POSIX", "MPI-IO", "H5F",     "H5D",       "PNETCDF_FILE",
    "PNETCDF_VAR", "BG/Q",  "LUSTRE", "STDIO",   "DXT_POSIX", "DXT_MPIIO",
    "MDHIM",       "APXC",  "APMPI",  "HEATMAP", "DFS",       "DAOS"};

/* For each subject, the key that excludes and the one that includes. */
static const char *const rule_keys[][2] = {[OF_NAMES] = {"NAME_EXCLUDE", "NAME_INCLUDE"},
                                           [OF_PROGRAMS] = {"APP_EXCLUDE", "APP_INCLUDE"},
                                           [OF_RANKS] = {"RANK_EXCLUDE", "RANK_INCLUDE"},
                                           [OF_MODULES] = {"MOD_DISABLE", "MOD_ENABLE"}};

struct reading {
    struct darshan_setup *setup;
    char idle[256]; /* the settings that have no meaning here */
    struct error fault;
    const char *plain_folder;
};

/* A bit for each module of a list such as "POSIX,STDIO". */
static uint32_t darshan_module_bits(const char *names)
{
    uint32_t modules = *names == '*' ? ALL_DARSHAN_MODULES : 0;
    for (size_t length; *names; names += length + (names[length] == ',')) {
        length = strcspn(names, ",");
        for (size_t id = 0; id < COUNT_OF(module_names); id++)
            if (strncasecmp(names, module_names[id], length) == 0 && !module_names[id][length])
                modules |= 1U << id;
    }
    return modules;
}

/* "7", "2:5", ":5", "2:" or "*", with both ends included. */
static bool read_ranks(const char *text, unsigned long *first, unsigned long *last)
{
    char *end;
    *first = *last = strtoul(text, &end, 10);
    if (*end == '*' || (*end == ':' && !end[1]))
        return *last = UINT32_MAX, !end[1];
    if (*end == ':')
        *last = strtoul(end + 1, &end, 10);
    return !*end;
}

static bool add_rules(struct darshan_setup *setup, struct darshan_rule rule, char *choices,
                      struct error *error)
{
    while ((rule.choice = strsep(&choices, ","))) {
        if (!*rule.choice)
            continue;
        if (rule.subject == OF_MODULES && !(rule.modules = darshan_module_bits(rule.choice)))
            error_set(error, "there is no module \"%s\"", rule.choice);
        else if (rule.subject == OF_RANKS &&
                 !read_ranks(rule.choice, &(unsigned long){0}, &(unsigned long){0}))
            error_set(error, "\"%s\" is neither a rank nor FIRST:LAST", rule.choice);
        else if (rule.subject <= OF_PROGRAMS && !regex_is_valid(rule.choice))
            error_set(error, "\"%s\" is no regular expression that weft can read", rule.choice);
        else if (setup->rule_count == MOST_DARSHAN_RULES)
            error_set(error, "there may be %d rules", MOST_DARSHAN_RULES);
        else
            setup->rules[setup->rule_count++] = rule;
    }
    return !*error->text;
}

static void name_as_idle(struct reading *reading, const char *prefix, const char *key)
{
    size_t used = strlen(reading->idle);
    if (!strcasestr(reading->idle, key))
        snprintf(reading->idle + used, sizeof reading->idle - used, "%s%s%s", used ? ", " : "",
                 prefix, key);
}

/* `modules` is the third word of a line. False if the key is unknown, with no error. */
static bool take_setting(struct darshan_setup *setup, const char *key, char *value,
                         const char *modules, struct error *error)
{
    for (unsigned i = 0; i < 2 * COUNT_OF(rule_keys); i++) {
        struct darshan_rule rule = {NULL, i / 2 == OF_NAMES ? darshan_module_bits(modules) : 0,
                                    i / 2, i % 2};
        if (strcasecmp(key, rule_keys[i / 2][i % 2]) == 0)
            return rule.subject != OF_NAMES || rule.modules
                       ? add_rules(setup, rule, value, error)
                       : fail(error, "%s takes names, and then modules or *", key);
    }
    const char **text = strcasecmp(key, "LOGPATH") == 0 ? &setup->folder
                        : strcasecmp(key, "JOBID") == 0 ? &setup->job_variable
                                                        : NULL;
    if (text && *value)
        *text = value;
    return text;
}

static char *take_word(char **line)
{
    *line += strspn(*line, BLANKS);
    char *word = *line;
    *line += strcspn(word, BLANKS);
    if (**line)
        *(*line)++ = 0;
    return word;
}

static void read_file(struct reading *reading, const char *path)
{
    char *text = site_map_text(path, LARGEST_SITE_FILE, &reading->fault), *line;
    reading->setup->file_text = text;
    text = text ? (char *)text_after_mark(text) : NULL;
    for (int number = 1; (line = strsep(&text, "\n")); number++) {
        struct error error = {""};
        char *key = take_word(&line), *value = take_word(&line);
        if (!*key || *key == '#' ||
            take_setting(reading->setup, key, value, take_word(&line), &error))
            continue;
        if (!*error.text)
            name_as_idle(reading, "", key);
        else if (!*reading->fault.text)
            error_set(&reading->fault, "%s: line %d: %s", path, number, error.text);
    }
}

/* A variable takes the place of all the file's rules on its subject. */
static void drop_overruled(struct darshan_setup *setup)
{
    size_t kept = 0;
    for (size_t i = 0; i < setup->rule_count; i++) {
        bool is_overruled = false;
        for (size_t way = 0; way < 2 && setup->rules[i].subject != OF_NAMES; way++) {
            char name[32];
            snprintf(name, sizeof name, PREFIX "%s", rule_keys[setup->rules[i].subject][way]);
            is_overruled |= environment_entry(name) != NULL;
        }
        if (!is_overruled)
            setup->rules[kept++] = setup->rules[i];
    }
    setup->rule_count = kept;
}

/* `key` has lost its prefix. LOG_DIR_PATH is what Spack gives Darshan's --with-log-path-by-env. */
static void take_variable(struct reading *reading, const char *key, char *value)
{
    struct darshan_setup *setup = reading->setup;
    struct error error = {""};
    if (strcmp(key, "DISABLE") == 0)
        setup->is_disabled = true;
    else if (strcmp(key, "ENABLE_NONMPI") == 0)
        setup->records_without_mpi = true;
    else if (strcmp(key, "LOGFILE") == 0)
        setup->log = *value ? value : NULL;
    else if (strcmp(key, "LOG_DIR_PATH") == 0)
        reading->plain_folder = *value ? value : NULL;
    else if (strcmp(key, "CONFIG_PATH") == 0)
        return;
    else if (strncmp(key, "NAME_", 5) == 0 ||
             (!take_setting(setup, key, value, "", &error) && !*error.text))
        name_as_idle(reading, PREFIX, key);
    else if (*error.text && !*reading->fault.text)
        error_set(&reading->fault, PREFIX "%s: %s", key, error.text);
}

static bool is_darshans(const char *entry)
{
    return strncmp(entry, PREFIX, strlen(PREFIX)) == 0;
}

bool darshan_setup_is_given(void)
{
    for (char **entry = environ; entry && *entry; entry++)
        if (is_darshans(*entry))
            return true;
    return false;
}

/* The texts are copied, since they are split, and since programs write over their environment. */
static void read_variables(struct reading *reading, char *room, size_t size)
{
    for (char **entry = environ; entry && *entry; entry++) {
        if (!is_darshans(*entry) || strlen(*entry) >= size)
            continue;
        char *value = memcpy(room, *entry, strlen(*entry) + 1), *name = strsep(&value, "=");
        room += strlen(*entry) + 1;
        size -= strlen(*entry) + 1;
        take_variable(reading, name + strlen(PREFIX), value ?: "");
    }
}

void darshan_setup_read(struct darshan_setup *setup)
{
    size_t rules_size = MOST_DARSHAN_RULES * sizeof *setup->rules;
    *setup = (struct darshan_setup){.rules = raw_map(-1, 0, rules_size + LARGEST_SITE_FILE)};
    if (!setup->rules)
        return;
    struct reading reading = {setup, "", {""}, NULL};
    if (*environment_value(PREFIX "CONFIG_PATH"))
        read_file(&reading, environment_value(PREFIX "CONFIG_PATH"));
    drop_overruled(setup);
    read_variables(&reading, (char *)setup->rules + rules_size, LARGEST_SITE_FILE);
    if (environment_entry(OLD_TRACE_VARIABLE) && setup->rule_count < MOST_DARSHAN_RULES)
        setup->rules[setup->rule_count++] =
            (struct darshan_rule){"", DARSHAN_TRACES, OF_MODULES, true};
    setup->has_dated_folders = setup->folder && !reading.plain_folder;
    setup->folder = reading.plain_folder ?: setup->folder;
    error_set(
        &setup->remarks, "%s%s%s%s", reading.fault.text,
        *reading.fault.text ? *reading.idle ? "; that is passed over. " : "; that is passed over"
                            : "",
        *reading.idle ? "these settings of Darshan's have no effect here: " : "", reading.idle);
}

static bool names_rank(const char *choice, uint32_t rank)
{
    unsigned long first, last;
    return read_ranks(choice, &first, &last) && rank >= first && rank <= last;
}

/* For a rule that has no modules, gives all or none. */
static uint32_t apply_rules(const struct darshan_setup *setup, enum darshan_subject subject,
                            const char *name, uint32_t rank, uint32_t excluded)
{
    for (int includes = 0; includes < 2; includes++) {
        for (const struct darshan_rule *rule = setup->rules;
             rule < setup->rules + setup->rule_count; rule++) {
            uint32_t modules = rule->modules ?: ALL_DARSHAN_MODULES;
            if (rule->subject == subject && rule->includes == includes &&
                modules & (includes ? excluded : ~excluded) &&
                (subject == OF_MODULES ||
                 (subject == OF_RANKS ? names_rank(rule->choice, rank)
                                      : regex_matches(rule->choice, name))))
                excluded = includes ? excluded & ~modules : excluded | modules;
        }
    }
    return excluded;
}

bool darshan_excludes_program(const struct darshan_setup *setup, const char *program)
{
    return apply_rules(setup, OF_PROGRAMS, program, 0, 0);
}

bool darshan_excludes_rank(const struct darshan_setup *setup, uint32_t rank)
{
    return apply_rules(setup, OF_RANKS, "", rank, 0);
}

uint32_t darshan_disabled_modules(const struct darshan_setup *setup)
{
    return apply_rules(setup, OF_MODULES, "", 0, setup->rules ? DARSHAN_TRACES : 0);
}

uint32_t darshan_modules_without(const struct darshan_setup *setup, const char *name,
                                 uint32_t excluded)
{
    return apply_rules(setup, OF_NAMES, name, 0, excluded);
}
