#include "formats/loom/stat.h"

#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "base/limits.h"
#include "base/text/text.h"
#include "formats/json_tree.h"

#include <strings.h>

static void flatten(yajl_val object, const char *prefix, struct bytes *lines)
{
    for (size_t i = 0; YAJL_IS_OBJECT(object) && i < object->u.object.len; i++) {
        yajl_val value = object->u.object.values[i];
        const char *text = YAJL_IS_STRING(value)   ? value->u.string
                           : YAJL_IS_NUMBER(value) ? value->u.number.r
                           : YAJL_IS_TRUE(value)   ? "true"
                           : YAJL_IS_FALSE(value)  ? "false"
                                                   : NULL;
        if (text)
            bytes_format(lines, "%s%s: %.*s\n", prefix, object->u.object.keys[i],
                         (int)strcspn(text, "\n"), text);
    }
}

static bool read_lines(const char *path, struct bytes *lines, struct error *error)
{
    if (!file_read_text(path, LARGEST_JSON_TREE, lines, error))
        return false;
    char *text = (char *)lines->data, *rows = strstr(text, "\n[node_perf]");
    if (rows)
        *rows = 0;
    if (text[strspn(text, " \t\n")] != '{')
        return true;
    yajl_val tree = json_tree_read(path, NULL, error);
    lines->size = 0;
    flatten(tree, "", lines);
    flatten(json_member(tree, "summary"), "", lines);
    flatten(json_member(tree, "config_load"), "config_", lines);
    bytes_format(lines, "%s", "");
    require_memory(!lines->failed);
    yajl_tree_free(tree);
    return tree;
}

/* "configCycles" is "config_cycles" too. */
const char *stat_value(const char *lines, const char *key, struct allocations *allocations)
{
    for (const char *line = lines; *line; line = strchrnul(line, '\n'), line += *line != 0) {
        const char *at = line + strspn(line, " \t"), *wanted = key;
        for (; *wanted && ((*at | 0x20) == (*wanted | 0x20) || *wanted == '_'); wanted++)
            at += (*at | 0x20) == (*wanted | 0x20);
        at += strspn(at, " \t");
        if (*wanted || *at != ':')
            continue;
        at += 1 + strspn(at + 1, " \t");
        size_t length = strcspn(at, "\n");
        while (length > 0 && strchr(" \t", at[length - 1]))
            length--;
        return allocate_text(allocations, "%.*s", (int)length, at);
    }
    return "";
}

/* Under gem5, every failure is called a deadlock, so the message has the last word. */
static enum run_ending ending_of(const char *termination, const char *message)
{
    if (strcasecmp(termination, "completed") == 0 ||
        strcasecmp(termination, "invocation_done") == 0)
        return RUN_COMPLETED;
    return strcasecmp(termination, "timeout") == 0 || strstr(message, "budget") ? RUN_OVER_LIMIT
           : strstr(message, "not empty") || strstr(message, "left over")       ? RUN_LEFT_TOKENS
           : strstr(message, "deadlock")                                        ? RUN_DEADLOCKED
                                                                                : RUN_FAULTED;
}

bool read_stat(const char *path, struct run_start *start, struct run_outcome *outcome,
               uint64_t *cycles, struct allocations *allocations, struct error *error)
{
    struct bytes file = {0};
    bool ok = read_lines(path, &file, error);
    const char *lines = ok ? (const char *)file.data : "";
    const char *termination = stat_value(lines, "termination", allocations);
    const char *message = stat_value(lines, "error_message", allocations);
    ok = ok &&
         (*termination || fail(error, "%s: not LOOM's statistics: it has no termination", path));
    const struct {
        const char *key;
        uint64_t *value;
    } counts[] = {{"config_cycles", &start->config_cycles},
                  {"config_word_count", &start->config_words},
                  {"total_config_writes", &start->config_words},
                  {"total_cycles", cycles}};
    for (size_t i = 0; ok && i < COUNT_OF(counts); i++) {
        const char *text = stat_value(lines, counts[i].key, allocations);
        ok = !*text || parse_count(text, counts[i].value) ||
             fail(error, "%s: %s takes a whole number, not %s", path, counts[i].key, text);
    }
    if (ok) {
        outcome->facts = allocate_text(allocations, "%.60000s", lines);
        outcome->message = strcmp(message, "<none>") == 0 ? "" : message;
        outcome->ending = ending_of(termination, message);
    }
    bytes_free(&file);
    return ok;
}
