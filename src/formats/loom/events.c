#include "formats/loom/events.h"

#include "base/app/alloc.h"
#include "base/limits.h"
#include "base/text/text.h"
#include "base/text/text_file.h"
#include "formats/json_tree.h"

#include <inttypes.h>
#include <stdlib.h>
#include <yajl/yajl_parse.h>

enum {
    VERSION = 1,
    BINARY_HEADER_SIZE = 16,
    BINARY_EVENT_SIZE = 38,
    PIECE_SIZE = 64 << 10,
    ROW_DEPTH = 3, /* in the document, in an array, in an object */
};

static enum reading read_binary(FILE *stream, const struct trace_visitor *visitor,
                                struct error *error)
{
    uint8_t bytes[BINARY_EVENT_SIZE];
    struct cursor in = cursor_over(bytes, fread(bytes, 1, BINARY_HEADER_SIZE, stream));
    uint64_t version = cursor_uint(&in, 8) >> 32, count = cursor_uint(&in, 8);
    if (in.failed || version != VERSION) {
        error_set(error, in.failed ? "its header is cut short"
                                   : "only version 1 of LOOM's binary trace is known");
        return READ_REFUSED;
    }
    for (uint64_t i = 0; i < count; i++) {
        in = cursor_over(bytes, fread(bytes, 1, sizeof bytes, stream));
        struct cycle_event event = {.cycle = cursor_uint(&in, 8)};
        event.stamp.epoch = cursor_uint(&in, 4);
        event.stamp.invocation = cursor_uint(&in, 8);
        event.stamp.core = cursor_uint(&in, 2);
        event.element = (uint32_t)cursor_uint(&in, 4);
        event.kind = (uint8_t)cursor_uint(&in, 1);
        event.lane = (uint8_t)cursor_uint(&in, 1);
        event.flags = (uint16_t)cursor_uint(&in, 2);
        event.arg0 = (uint32_t)cursor_uint(&in, 4);
        event.arg1 = (uint32_t)cursor_uint(&in, 4);
        event.is_early = event.kind == INVOCATION_START;
        if (in.failed || event.kind >= CYCLE_KINDS || event.cycle > INT64_MAX) {
            error_set(error, "event %" PRIu64 " of %" PRIu64 " is %s", i, count,
                      in.failed ? "cut short" : "malformed");
            return READ_IN_PART;
        }
        if (!visitor->take_event(&event, visitor->context))
            return READ_STOPPED;
    }
    return READ_WHOLE;
}

enum field {
    CYCLE,
    EPOCH,
    INVOCATION,
    CORE,
    NODE,
    LANE,
    FLAGS,
    ARG0,
    ARG1,
    ORDINAL,
    FILE_VERSION,
    FIRST_TEXT,
    EVENT_KIND = FIRST_TEXT,
    PHASE,
    KIND,
    NAME,
    COMPONENT,
    UNIT,
    FILE_KIND,
    PRODUCER,
    FILTER,
    EVENTS,
    MODULES,
    OTHER,
};

static const struct {
    const char *key;
    uint64_t most;
} fields[OTHER] = {
    {"cycle", INT64_MAX},
    {"epoch_id", UINT64_MAX},
    {"invocation_id", UINT64_MAX},
    {"core_id", UINT64_MAX},
    {"hw_node_id", UINT32_MAX - 1},
    {"lane", UINT8_MAX},
    {"flags", UINT16_MAX},
    {"arg0", UINT32_MAX},
    {"arg1", UINT32_MAX},
    {"boundary_ordinal", UINT32_MAX},
    {"version", UINT64_MAX},
    {"event_kind", 0},
    {"phase", 0},
    {"kind", 0},
    {"name", 0},
    {"component_name", 0},
    {"function_unit_name", 0},
    {"trace_kind", 0},
    {"producer", 0},
    {FILTER_KEY, 0},
    {"events", 0},
    {"modules", 0},
};

struct parsing {
    struct trace_facts *facts;
    const struct trace_visitor *visitor;
    struct error *error;
    enum reading reading;
    unsigned depth;
    enum field section, field;
    uint64_t numbers[FIRST_TEXT], given, row_count; /* of the row; a bit for each of its fields */
    struct bytes texts[OTHER];
    bool has_progressed;
};

static int end_reading(struct parsing *work, enum reading reading)
{
    work->reading = reading;
    return false;
}

static int take_key(void *context, const unsigned char *key, size_t length)
{
    struct parsing *work = context;
    for (work->field = 0; work->field < OTHER; work->field++)
        if (strlen(fields[work->field].key) == length &&
            memcmp(fields[work->field].key, key, length) == 0)
            break;
    work->section = work->depth == 1 ? work->field : work->section;
    return work->has_progressed = true;
}

static bool is_in_row(const struct parsing *work)
{
    return work->depth == ROW_DEPTH && (work->section == EVENTS || work->section == MODULES);
}

static int take_number(void *context, const char *digits, size_t length)
{
    struct parsing *work = context;
    char text[24];
    uint64_t number = NO_INDEX;
    work->has_progressed = true;
    if (work->field >= FIRST_TEXT || (work->depth != 1 && !is_in_row(work)))
        return true;
    snprintf(text, sizeof text, "%.*s", (int)length, digits);
    if (!(work->field == ORDINAL && *text == '-') &&
        (!parse_count(text, &number) || number > fields[work->field].most)) {
        error_set(work->error, "%s is not a possible %s", text, fields[work->field].key);
        return end_reading(work, READ_IN_PART);
    }
    if (work->depth == 1 && work->field == FILE_VERSION && number != VERSION) {
        error_set(work->error, "it is of version %s, and only version 1 of LOOM's trace is known",
                  text);
        return end_reading(work, READ_REFUSED);
    }
    struct stamp *stamp = &work->facts->stamp;
    if (work->depth == 1 && work->field >= EPOCH && work->field <= CORE)
        *(work->field == EPOCH  ? &stamp->epoch
          : work->field == CORE ? &stamp->core
                                : &stamp->invocation) = number;
    work->numbers[work->field] = number;
    work->given |= 1U << work->field;
    return true;
}

static const char *text_of(const struct parsing *work, enum field field)
{
    return work->given >> field & 1 ? (const char *)work->texts[field].data : "";
}

static int take_string(void *context, const unsigned char *text, size_t length)
{
    struct parsing *work = context;
    work->has_progressed = true;
    if (work->field < FIRST_TEXT || work->field == OTHER || (work->depth != 1 && !is_in_row(work)))
        return true;
    struct bytes *kept = &work->texts[work->field];
    kept->size = 0;
    bytes_append(kept, text, length);
    bytes_append(kept, "", 1);
    require_memory(!kept->failed);
    work->given |= 1U << work->field;
    work->facts->is_filtered |= work->field == FILTER;
    if (work->field == PRODUCER)
        snprintf(work->facts->producer, sizeof work->facts->producer, "%s",
                 text_of(work, PRODUCER));
    return true;
}

static size_t place_among(const char *name, const char *const names[], size_t count)
{
    size_t place = 0;
    while (place < count && strcmp(name, names[place]) != 0)
        place++;
    return place;
}

static int end_module(struct parsing *work)
{
    const struct element module = {
        .id = (uint32_t)work->numbers[NODE],
        .kind = (uint32_t)place_among(text_of(work, KIND), element_kind_names, ELEMENT_UNKNOWN),
        .ordinal = work->given >> ORDINAL & 1 ? (uint32_t)work->numbers[ORDINAL] : NO_INDEX,
        .name = text_of(work, NAME),
        .component = text_of(work, COMPONENT),
        .operation = text_of(work, UNIT)};
    return !work->visitor->take_module ||
           work->visitor->take_module(&module, work->visitor->context) ||
           end_reading(work, READ_STOPPED);
}

static int end_event(struct parsing *work)
{
    const uint64_t *of = work->numbers;
    size_t kind = place_among(text_of(work, EVENT_KIND), cycle_kind_names, CYCLE_KINDS);
    if (kind == CYCLE_KINDS || !(work->given >> CYCLE & 1)) {
        error_set(work->error, "an event has no cycle, or the unknown kind \"%.40s\"",
                  text_of(work, EVENT_KIND));
        return end_reading(work, READ_IN_PART);
    }
    const struct cycle_event event = {of[CYCLE],
                                      (uint32_t)of[NODE],
                                      (uint32_t)of[ARG0],
                                      (uint32_t)of[ARG1],
                                      (uint8_t)kind,
                                      (uint8_t)of[LANE],
                                      *text_of(work, PHASE) == 'e',
                                      (uint16_t)of[FLAGS],
                                      {of[INVOCATION], of[EPOCH], of[CORE]}};
    work->row_count++;
    return work->visitor->take_event(&event, work->visitor->context) ||
           end_reading(work, READ_STOPPED);
}

static int descend(void *context)
{
    struct parsing *work = context;
    work->has_progressed = true;
    if (++work->depth > DEEPEST_JSON) {
        error_set(work->error, "it nests deeper than the limit of %d", DEEPEST_JSON);
        return end_reading(work, READ_IN_PART);
    }
    if (is_in_row(work)) {
        memset(work->numbers, 0, sizeof work->numbers);
        work->given = 0;
    }
    return true;
}

static int end_array(void *context)
{
    ((struct parsing *)context)->depth--;
    return true;
}

static int end_object(void *context)
{
    struct parsing *work = context;
    bool ends_row = is_in_row(work);
    work->depth--;
    return !ends_row || (work->section == EVENTS ? end_event(work) : end_module(work));
}

static enum reading read_json(FILE *stream, struct parsing *work)
{
    static const yajl_callbacks callbacks = {
        .yajl_number = take_number, take_string, descend, take_key, end_object, descend, end_array};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, work);
    unsigned char *piece = xcalloc(1, PIECE_SIZE);
    require_memory(parser);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    yajl_status status = yajl_status_ok;
    size_t unparsed = 0;
    for (size_t size; status == yajl_status_ok && unparsed <= LONGEST_LOOM_VALUE &&
                      (size = fread(piece, 1, PIECE_SIZE, stream)) > 0;) {
        work->has_progressed = false;
        status = yajl_parse(parser, piece, size);
        unparsed = work->has_progressed ? 0 : unparsed + size;
    }
    status = status == yajl_status_ok ? yajl_complete_parse(parser) : status;
    if (status == yajl_status_error) {
        char *why = (char *)yajl_get_error(parser, false, NULL, 0);
        require_memory(why);
        if (unparsed > LONGEST_LOOM_VALUE)
            error_set(work->error, "a value is longer than the limit of %d bytes",
                      LONGEST_LOOM_VALUE);
        else
            error_set(work->error, "%.*s", (int)strcspn(why, "\n"), why);
        yajl_free_error(parser, (unsigned char *)why);
        work->reading = READ_IN_PART;
    }
    if (work->reading == READ_IN_PART)
        error_add_context(work->error, "after %s", count_text(work->row_count, "event").text);
    for (size_t i = 0; i < COUNT_OF(work->texts); i++)
        bytes_free(&work->texts[i]);
    free(piece);
    yajl_free(parser);
    return work->reading;
}

enum reading loom_each_row(FILE *stream, struct trace_facts *facts,
                           const struct trace_visitor *visitor, struct error *error)
{
    char start[sizeof BINARY_MAGIC] = "";
    rewind(stream);
    bool is_read = fread(start, 1, sizeof start - 1, stream) > 0;
    *facts = (struct trace_facts){is_read && memcmp(start, BINARY_MAGIC, sizeof start) == 0,
                                  .producer = "loom"};
    fseek(stream, text_after_mark(start) - start, SEEK_SET);
    return facts->is_binary ? read_binary(stream, visitor, error)
                            : read_json(stream, &(struct parsing){facts, visitor, .error = error});
}
