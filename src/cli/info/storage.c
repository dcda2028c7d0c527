#include "base/app/alloc.h"
#include "cli/info/info.h"
#include "formats/json.h"

#include <inttypes.h>
#include <stdlib.h>

static const struct column sum_columns[] = {
    {"time", NUMBERS},    {"read", NUMBERS},   {"reads", NUMBERS},
    {"written", NUMBERS}, {"writes", NUMBERS}, {"other", NUMBERS},
    {"failed", NUMBERS},  {"module", TEXTS},   {"busiest files", TEXTS}};

static void print_sums_row(struct table *table, const struct sums *sums, const char *module,
                           const char *subject)
{
    const uint64_t *of = sums->of;
    struct short_text time = duration_text(of[SUM_TIME]), read = size_text(of[SUM_BYTES + OP_READ]),
                      written = size_text(of[SUM_BYTES + OP_WRITE]);
    uint64_t others = of[SUM_CALLS] - of[SUM_TRANSFERS + OP_READ] - of[SUM_TRANSFERS + OP_WRITE] -
                      of[SUM_FAILURES];
    table_print_row(table, (struct cell[]){text_cell(time.text), text_cell(read.text),
                                           count_cell(of[SUM_TRANSFERS + OP_READ]),
                                           text_cell(written.text),
                                           count_cell(of[SUM_TRANSFERS + OP_WRITE]),
                                           count_cell(others), count_cell(of[SUM_FAILURES]),
                                           text_cell(module), text_cell(subject)});
}

static bool has_sums(const struct io_survey *survey, const struct module *module)
{
    return module->traits & HAS_SUMS && survey->modules >> module->id & 1;
}

static void print_time(const struct time_split *time, bool is_of_ranks)
{
    if (!time->is_known && time->whole > 0 && time->io > time->whole) {
        print_line("Time", "%s in I/O, added over threads, in processes that ran for %s",
                   duration_text(time->io).text, duration_text(time->whole).text);
        return;
    }
    if (!time->is_known && time->whole > 0) {
        print_line("Time", "%s in I/O, added over processes: %.1f%% of their time",
                   duration_text(time->io).text, 100 * (double)time->io / (double)time->whole);
        return;
    }
    if (!time->is_known) {
        print_line("Time", "%s in I/O; the time on the CPU was not recorded",
                   duration_text(time->io).text);
        return;
    }
    static const char *const labels[] = {"in I/O", "on the CPU", "waiting", "queued for a CPU"};
    const uint64_t parts[] = {time->io, time->cpu, time->waiting, time->queued};
    uint64_t sum = time_in_all(time);
    struct bytes text = {0};
    for (size_t i = 0; i < COUNT_OF(parts) - (time->queued == 0); i++)
        bytes_format(&text, "%s%s %s (%.0f%%)", i ? ", " : "", duration_text(parts[i]).text,
                     labels[i], 100 * (double)parts[i] / (double)max_u64(sum, 1));
    require_memory(!text.failed);
    print_line("Time", "%s%s", (char *)text.data,
               sum > time->whole || is_of_ranks ? ", added over threads and processes" : "");
    bytes_free(&text);
}

void info_print_storage_text(const struct io_survey *survey, const struct phase_summary *phases)
{
    print_time(&survey->time, survey->slowest_time > 0);
    if (survey->job_count == 1 && survey->slowest_time && survey->duration)
        print_line("", "rank %" PRId64 " was longest in I/O: %s, %.0f%% of the run",
                   survey->slowest_rank, duration_text(survey->slowest_time).text,
                   100 * (double)min_u64(survey->slowest_time, survey->duration) /
                       (double)survey->duration);
    if (phases->count)
        print_line("Phases", "%" PRIu64 "; the longest is \"%s\", of %s", phases->count,
                   phases->name.text, duration_text(phases->longest).text);
    const struct unobserved *unobserved = &survey->unobserved;
    if (unobserved->fault_time)
        print_line("Faults", "at most %s of that blocked in %s, with files mapped",
                   duration_text(unobserved->fault_time).text,
                   count_text(unobserved->major_faults, "major page fault").text);
    if (survey->busiest_count == 0 && survey->software.of[SUM_CALLS] == 0) {
        print_line("Storage", "no files were used");
        return;
    }
    print_line("Storage", "%s read and %s written, in %s on %s",
               size_text(survey->total.of[SUM_BYTES + OP_READ]).text,
               size_text(survey->total.of[SUM_BYTES + OP_WRITE]).text,
               count_text(survey->total.of[SUM_CALLS], "call").text,
               count_text(survey->file_count, "file").text);
    struct table table = {FORMAT_TEXT, sum_columns, COUNT_OF(sum_columns),
                          .indent = SUMMARY_INDENT};
    table_begin(&table);
    for (const struct module *module = NULL; (module = module_after(module));) {
        char subject[80];
        snprintf(subject, sizeof subject, "all: %s",
                 count_text(survey->files_by_module[module->id],
                            module->traits & IS_OF_DATASETS ? "dataset" : "file")
                     .text);
        if (has_sums(survey, module))
            print_sums_row(&table, &survey->by_module[module->id], module->name, subject);
    }
    for (size_t i = 0; i < survey->containers.count && i < BUSIEST_FILES; i++) {
        const struct file_sums *group = survey->containers.items[i];
        const char *colon = strchr(group->container, ':');
        char *subject = xformat("container %s: %s", colon ? colon + 1 : group->container,
                                count_text(group->life_count, "file").text);
        print_sums_row(&table, &group->sums, group->module->name, subject);
        free(subject);
    }
    char software[80];
    snprintf(software, sizeof software, "software: %s",
             count_text(survey->software_count, "file").text);
    if (survey->software.of[SUM_CALLS])
        print_sums_row(&table, &survey->software, "", software);
    for (const struct file_sums *file = survey->busiest;
         file < survey->busiest + survey->busiest_count; file++) {
        char *subject = file->life_count > 1
                            ? xformat("%s (%" PRIu64 " lives)", file->name, file->life_count)
                        : file->last_name ? xformat("%s (now %s)", file->name, file->last_name)
                                          : xstrdup(file->name);
        print_sums_row(&table, &file->sums, file->module->name, subject);
        free(subject);
    }
    table_end(&table);
    info_print_rates_text(survey);
    for (size_t i = 0; i < survey->hints.kept; i++)
        print_line(i ? "" : "MPI hints", "%s", survey->hints.texts[i]);
}

static void print_sums_json(const struct sums *sums)
{
    for (size_t field = 0; field < NAMED_SUMS; field++)
        json_count(sum_names[field], sums->of[field]);
}

static void print_unobserved_json(const struct unobserved *unobserved)
{
    json_begin_object("unobserved");
    json_count("mapped_files", unobserved->mapped_files);
    json_count("rings", unobserved->rings);
    json_count_if("kernel_bytes_read", unobserved->is_sized, unobserved->kernel_bytes[OP_READ]);
    json_count_if("kernel_bytes_written", unobserved->is_sized, unobserved->kernel_bytes[OP_WRITE]);
    json_count_if("unexplained_bytes_read", unobserved->is_sized, unobserved->unexplained[OP_READ]);
    json_count_if("unexplained_bytes_written", unobserved->is_sized,
                  unobserved->unexplained[OP_WRITE]);
    json_count("major_faults", unobserved->major_faults);
    json_count_if("fault_ns", unobserved->fault_time || !unobserved->major_faults,
                  unobserved->fault_time);
    json_end_object();
}

void info_print_storage_json(const struct io_survey *survey)
{
    json_begin_object("time");
    json_count_if("whole_ns", survey->job_count, survey->time.whole);
    json_count("all_ns", time_in_all(&survey->time));
    json_count("io_ns", survey->time.io);
    json_count_if("cpu_ns", survey->time.is_known, survey->time.cpu);
    json_count_if("waiting_ns", survey->time.is_known, survey->time.waiting);
    json_count_if("queued_ns", survey->time.is_known, survey->time.queued);
    json_end_object();

    json_begin_object("storage");
    json_count("files", survey->file_count);
    json_count("operations", survey->op_count);
    json_count("traced_operations", survey->traced_count);
    print_sums_json(&survey->total);
    info_print_rates_json(survey);
    json_begin_array("modules");
    for (const struct module *module = NULL; (module = module_after(module));) {
        if (!has_sums(survey, module))
            continue;
        json_begin_object(NULL);
        json_text("module", module->name);
        json_count("files", survey->files_by_module[module->id]);
        json_real_if("share", true, share_of_run(&survey->time, &survey->by_module[module->id]));
        print_sums_json(&survey->by_module[module->id]);
        json_end_object();
    }
    json_end_array();
    json_begin_array("containers");
    for (size_t i = 0; i < survey->containers.count; i++) {
        const struct file_sums *group = survey->containers.items[i];
        json_begin_object(NULL);
        json_text("container", group->container);
        json_text("module", group->module->name);
        json_count("files", group->life_count);
        print_sums_json(&group->sums);
        json_end_object();
    }
    json_end_array();
    json_begin_object("software");
    json_count("files", survey->software_count);
    print_sums_json(&survey->software);
    json_end_object();
    json_begin_array("busiest_files");
    for (size_t i = 0; i < survey->busiest_count; i++) {
        json_begin_object(NULL);
        json_text("file", survey->busiest[i].name);
        json_text("module", survey->busiest[i].module->name);
        json_count("lives", survey->busiest[i].life_count);
        print_sums_json(&survey->busiest[i].sums);
        json_end_object();
    }
    json_end_array();
    print_unobserved_json(&survey->unobserved);
    json_end_object();
}
