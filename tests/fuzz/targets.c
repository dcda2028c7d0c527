/* A target for each parser; FUZZ_TARGET chooses. An input's first byte picks one of the target's
 * steps, and the rest is its files, which go in the current folder. With no target, the program
 * lists them all, with their numbers of steps. */
#include "base/app/visible.h"
#include "forms.h"

#include "base/app/alloc.h"
#include "base/os/rawio.h"
#include "base/text/text.h"
#include "cli/commands.h"
#include "fabric/trace/filter.h"
#include "formats/aie_elf/control_code.h"
#include "formats/data/data_file.h"
#include "formats/fabric_file.h"
#include "formats/graph/kernel_file.h"
#include "launch/process/darshan_setup.h"
#include "launch/process/site.h"
#include "sim/kernel/evaluate.h"
#include "sim/kernel/image.h"
#include "sim/run/simulate.h"
#include "storage/counters/selection.h"
#include "storage/record/lustre_attribute.h"

#include <stdlib.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

enum {
    MOST_WORDS = 16,
    ELEMENTS = 64,
    SMALL_KERNEL = 40,
};

__attribute__((weak)) void __lsan_disable(void);
__attribute__((weak)) void __lsan_enable(void);

static void run_command(const char *line, struct cursor input)
{
    (void)input;
    char *copy = xstrdup(line), *rest = copy, *words[MOST_WORDS] = {"weft"};
    int count = 1;
    while ((words[count] = strsep(&rest, " ")))
        count++;
    int status = dispatch(count, words);
    if (status < EXIT_FINE || status > EXIT_NOT_DONE)
        abort();
    free(copy);
}

static void run_commands(const char *lines, struct cursor input)
{
    char *copy = xstrdup(lines), *rest = copy;
    for (const char *line; (line = strsep(&rest, ";"));)
        run_command(line, input);
    free(copy);
}

/* In weft the DOT parser runs in a child that ends next, and so frees nothing. */
static void parse_graph(const char *step, struct cursor input)
{
    (void)step;
    struct bytes text = {0};
    struct graph *graph = calloc(1, sizeof *graph);
    struct mesh mesh = mesh_default();
    struct kernel kernel = {0};
    struct kernel_notes notes = {0};
    struct error error;
    bytes_append(&text, input.left ? input.at : (const uint8_t *)"", input.left);
    bytes_format(&text, "%s", "");
    if (__lsan_disable)
        __lsan_disable();
    bool is_read = graph && text.size && strlen((char *)text.data) == text.size &&
                   (*text.data == '<'   ? morpher_read
                    : *text.data == '[' ? cgra_mapper_read
                                        : dot_parse)(&text, graph, &error);
    if (__lsan_enable)
        __lsan_enable();
    if (is_read)
        kernel_from_graph(graph, &(struct simulated_on){&mesh, true}, &kernel, &notes, &error);
    kernel_free(&kernel);
    messages_free(&notes.assumed);
    free(graph);
    bytes_free(&text);
}

static bool stop_at_once(void *context)
{
    return ++*(unsigned *)context > 1;
}

static bool discard_chunk(void *context, uint16_t kind, const uint8_t *content, size_t plain_size,
                          size_t size, struct error *error)
{
    (void)context, (void)kind, (void)content, (void)plain_size, (void)size, (void)error;
    return true;
}

static void run_kernel(const struct kernel *kernel, bool simulates)
{
    unsigned asked = 0;
    struct invocation invocation = {.count = ELEMENTS, .should_stop = stop_at_once, &asked};
    struct mapping mapping = {0};
    struct mesh mesh = mesh_default();
    struct error error;
    for (unsigned i = 0; i < kernel->argument_count; i++)
        invocation.bindings[i] = (struct binding){
            xcalloc(ELEMENTS, kernel->arguments[i].datatype->size), ELEMENTS, .scalar = 3};
    if (!simulates)
        evaluate(kernel, &invocation, &error);
    else if (kernel->node_count <= SMALL_KERNEL && map_kernel(kernel, &mesh, &mapping, &error))
        simulate(&(struct simulation){kernel,
                                      &mapping,
                                      &invocation,
                                      {.write = discard_chunk},
                                      RUN_START("fuzzer"),
                                      .cycle_limit = 1000},
                 &error);
    design_free(&mapping.design);
    for (unsigned i = 0; i < kernel->argument_count; i++)
        free(invocation.bindings[i].data);
}

static void parse_image(const char *step, struct cursor input)
{
    struct kernel kernel;
    struct error error;
    if (strcmp(step, "control code") == 0) {
        control_code_run(input.at, input.left, (uint8_t[REGISTERS_SIZE]){0}, &error);
        return;
    }
    if (image_decode(input.at, input.left, &kernel, &error))
        run_kernel(&kernel, strcmp(step, "simulate") == 0);
    kernel_free(&kernel);
}

/* The step is a file's name and a datatype. */
static void parse_data(const char *step, struct cursor input)
{
    char name[16];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(step, " "), step);
    write_files(input, LIST(name));
    data_import(name, &(struct argument){"x", .datatype = datatype_find(strchr(step, ' ') + 1)},
                stdout, &(uint64_t){0}, &(struct error){0});
}

static void parse_words(const char *text)
{
    struct error error;
    struct mesh mesh = mesh_default();
    struct filter filter = NO_FILTER;
    uint64_t number;
    parse_count(text, &number);
    parse_size(text, &number);
    parse_duration(text, &number);
    parse_flag(text, &(bool){0});
    parse_window(text, &(struct range){0});
    mesh_read(&mesh, text, &error);
    mesh_free(&mesh);
    struct selection selection = {0};
    for (enum criterion criterion = 0; criterion < CRITERIA; criterion++)
        selection_add(&selection, criterion, text, &error);
    selection_check_modules(&selection, &error);
    selection_free(&selection);
    filter_read_window(&filter, text, &error);
    filter_read_kinds(&filter, text, &error);
    filter_read_sample(&filter, text, &error);
    free(visible_text(text));
    free(valid_utf8(text));
}

static void parse_darshans_settings(void)
{
    struct darshan_setup setup;
    setenv("DARSHAN_CONFIG_PATH", "settings", 1);
    darshan_setup_read(&setup);
    darshan_excludes_program(&setup, "program");
    darshan_excludes_rank(&setup, 5);
    darshan_disabled_modules(&setup);
    darshan_modules_without(&setup, "/scratch/run-12/aaaaaaaa.h5", 0);
    raw_unmap(setup.rules, MOST_DARSHAN_RULES * sizeof *setup.rules + LARGEST_SITE_FILE);
    if (setup.file_text)
        raw_unmap(setup.file_text, LARGEST_SITE_FILE + 1);
}

static void parse_settings(const char *step, struct cursor input)
{
    struct error error;
    struct mesh mesh = mesh_default();
    struct bytes record = {0};
    char *text = xstrndup((const char *)input.at, input.left);
    write_files(input, LIST("settings"));
    setenv("WEFT_CONFIG", "settings", 1);
    if (strcmp(step, "fabric") == 0)
        fabric_file_read("settings", &mesh, &error);
    else if (strcmp(step, "site") == 0 && site_load(&error))
        site_skips("program");
    else if (strcmp(step, "darshan") == 0)
        parse_darshans_settings();
    else if (strcmp(step, "words") == 0)
        parse_words(text);
    else if (strcmp(step, "lustre") == 0 && (lustre_attribute_may_grow(input), true))
        lustre_attribute_read(input, &record);
    mesh_free(&mesh);
    bytes_free(&record);
    free(text);
}

static const struct target {
    const char *name;
    void (*write)(struct cursor input, const char *const names[]);
    const char *const *files;
    void (*run)(const char *step, struct cursor input);
    const char *const *steps;
} targets[] = {
    {"recording", write_recording, LIST("in"), run_commands,
     LIST("info in", "check in", "report in -o out --force", "diff in in",
          "dump counters in;dump ops in --limit 999;dump totals in",
          "dump processes in;dump phases in;dump folders in",
          "dump sites in;dump datasets in;convert in --to folded -o out --force",
          "dump frames in;dump buffers in;dump transfers in",
          "dump cycles in --limit 999;dump nodes in;dump channels in;dump tokens in --limit 999",
          "dump transactions in --limit 999;dump buses in;info in --window 2-7",
          "extract in --frame 1 --arg 0 -o out --force;extract in --image 0 -o out --force",
          "convert in --frames 1- -o out.weft", "convert in --to darshan -o out --force",
          "convert in --anonymize -o out.weft", "convert in -o out.json --window 0-99",
          "convert in --invocation 0 --window 0-99 -o out.vcd",
          "convert in --invocation 0 --window 0-99 -o out.trace",
          "info in --rank 0 --include *a*;dump programs in", "dump sites in --time 1ms- --phase *",
          "convert in --time 1us- -o out.weft")},
    {"chunks", write_files, LIST("in"), run_commands, LIST("check in", "dump invocations in")},
    {"spool", write_spool, LIST("in.spool", "out.weft"), run_commands, LIST("recover in.spool")},
    {"darshan", write_files, LIST("in"), run_commands,
     LIST("info in", "check in", "dump counters in;dump totals in;dump perf in", "dump ops in",
          "dump processes in --limit 99;dump files in", "convert in --anonymize -o out.darshan",
          "report in -o out --force", "diff in in", "info in --rank 0 --time 1-2",
          "dump extensions in --exclude *1;convert in --time 1- -o out.darshan")},
    {"dftracer", write_files, LIST("a.pfw", "b.pfw.gz"), run_commands,
     LIST("info a.pfw b.pfw.gz", "check a.pfw b.pfw.gz", "dump ops a.pfw;dump phases a.pfw",
          "dump processes a.pfw b.pfw.gz --phase l* --time 10us-", "report a.pfw -o out --force",
          "convert a.pfw --anonymize -o out.weft")},
    {"capture", write_files, LIST("replay.json", "x.xclbin", "x.elf", "a", "b"), run_commands,
     LIST("info replay.json", "dump buffers replay.json",
          "convert replay.json --frames 1- -o out.weft")},
    {"loom", write_files,
     LIST("t.trace", "t.stat", "t.map.json", "t.simimage.json", "t.simimage.bin",
          "t.accel.stat.json"),
     run_commands,
     LIST("info t.trace", "check t.trace", "dump cycles t.trace --limit 999",
          "convert t.trace -o out.trace")},
    {"ports", write_files, LIST("m_in0_full.hex", "m_out1_full.hex"), run_commands,
     LIST("info m_in0_full.hex", "check m_in0_full.hex", "dump tokens m_out1_full.hex")},
    {"waveform", write_files, LIST("in.vcd", "map"), run_commands,
     LIST("info in.vcd", "check in.vcd --channels map", "dump tokens in.vcd --depth 1",
          "dump transactions in.vcd", "dump nodes in.vcd", "info in.vcd --window 2-7")},
    {"dot", NULL, NULL, parse_graph, LIST("")},
    {"image", NULL, NULL, parse_image, LIST("evaluate", "simulate", "control code")},
    {"data", NULL, NULL, parse_data,
     LIST("in.txt int", "in.csv float", "in.npy int8", "in.npy float", "in.bin uint16")},
    {"settings", NULL, NULL, parse_settings, LIST("fabric", "site", "words", "lustre", "darshan")},
};

static const struct target *target;
static size_t step_count;

static size_t count_steps(const struct target *counted)
{
    size_t count = 0;
    while (counted->steps[count])
        count++;
    return count;
}

int LLVMFuzzerInitialize(int *argc, char ***argv) // NOLINT(readability-non-const-parameter)
{
    (void)argc, (void)argv;
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (strcmp(targets[i].name, getenv("FUZZ_TARGET") ?: "") == 0)
            target = &targets[i];
    for (size_t i = 0; !target && i < COUNT_OF(targets); i++)
        printf("%s %zu\n", targets[i].name, count_steps(&targets[i]));
    if (!target)
        exit(0);
    step_count = count_steps(target);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor input = cursor_over(data, size);
    const char *step = target->steps[cursor_uint(&input, 1) % step_count];
    if (target->write)
        target->write(input, target->files);
    target->run(step, input);
    return 0;
}
