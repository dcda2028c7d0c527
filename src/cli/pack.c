#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "base/text/extension.h"
#include "cli/common/command.h"
#include "formats/aie_elf/aie_elf.h"
#include "formats/graph/kernel_file.h"
#include "formats/xclbin/xclbin.h"
#include "sim/kernel/image.h"
#include "sim/kernel/registers.h"

#include <stdlib.h>

enum {
    OUTPUT,
    MODULE,
};

struct package {
    const char *output, *module;
    struct kernel kernels[MAX_KERNELS];
    unsigned count;
};

static bool check_outputs(const struct package *package, struct error *error)
{
    if (!package->output)
        return fail(error, "pack: missing -o K.xclbin or -o K.elf");
    bool is_xclbin = has_extension(package->output, ".xclbin");
    if (!is_xclbin && !has_extension(package->output, ".elf") &&
        !has_extension(package->output, ".img"))
        return fail(error, "%s: the output's name must end in .xclbin, .elf or .img",
                    package->output);
    if (package->module && !(is_xclbin && has_extension(package->module, ".elf")))
        return fail(error, "the module flow takes -o K.xclbin --module M.elf");
    return overwrite_claim(package->output, FILE_PACKAGE, error) &&
           (!package->module || overwrite_claim(package->module, FILE_PACKAGE, error));
}

static bool add_kernel(struct package *package, const char *path, struct error *error)
{
    if (package->count == MAX_KERNELS)
        return fail(error, "%s: one file holds at most %d kernels", path, MAX_KERNELS);
    if (package->count == 1 && has_extension(package->output, ".img"))
        return fail(error, "%s: an .img holds one kernel", path);
    struct kernel *kernel = &package->kernels[package->count++];
    struct kernel_notes notes;
    bool is_read = kernel_read(path, NULL, kernel, &notes, error);
    messages_free(&notes.assumed);
    if (!is_read)
        return false;
    if (strlen(kernel->name) > MAX_KERNEL_NAME)
        return fail(error, "%s: a kernel is named after its file, in at most %d letters", path,
                    MAX_KERNEL_NAME);
    for (const struct kernel *other = package->kernels; other < kernel; other++)
        if (strcmp(other->name, kernel->name) == 0)
            return fail(error, "%s: a second kernel named %s; rename the file", path, kernel->name);
    if (kernel_uses_scratchpad(kernel) && !package->module &&
        !has_extension(package->output, ".elf"))
        return fail(error, "%s: only the ELF flows have a scratchpad; use -o K.elf or --module",
                    path);
    return true;
}

static bool save(const char *path, const struct bytes *file, struct error *error)
{
    require_memory(!file->failed);
    return file_write(path, FILE_PACKAGE, file->data, file->size, error);
}

static bool write_package(const struct package *package, struct error *error)
{
    struct bytes file = {0}, module = {0};
    struct xclbin_contents contents = {package->kernels, package->count, package->module};
    if (has_extension(package->output, ".elf"))
        aie_elf_write(package->kernels, package->count, &file);
    else if (has_extension(package->output, ".img"))
        image_encode(package->kernels, &file);
    else
        xclbin_write(&contents, &file);
    if (package->module)
        aie_elf_write_module(package->kernels, package->count, &module);
    bool ok = save(package->output, &file, error) &&
              (!package->module || save(package->module, &module, error));
    bytes_free(&file);
    bytes_free(&module);
    return ok;
}

static void print_signature(const struct kernel *kernel, bool for_module)
{
    printf("%s(%s", kernel->name, for_module ? "opcode, instr, ninstr, " : "");
    for (unsigned i = 0; i < kernel_passed_arguments(kernel); i++) {
        const struct argument *argument = &kernel->arguments[i];
        bool is_buffer = argument->kind != ARGUMENT_SCALAR;
        printf("%s%s %s%s, ", is_buffer && !argument->is_written ? "const " : "",
               argument->datatype->name, is_buffer ? "*" : "", argument_identifier(argument).text);
    }
    printf("[uint " COUNT_NAME "])%s\n", kernel_uses_scratchpad(kernel) ? " with scratchpad" : "");
}

static int run_pack(const struct arguments *arguments)
{
    struct error error;
    struct package *package = xcalloc(1, sizeof *package);
    package->output = arguments->values[OUTPUT];
    package->module = arguments->values[MODULE];
    bool ok = check_outputs(package, &error);
    for (char **path = arguments->operands; ok && *path; path++)
        ok = add_kernel(package, *path, &error);
    ok = ok && write_package(package, &error);
    for (unsigned i = 0; i < package->count; i++) {
        if (ok)
            print_signature(&package->kernels[i], package->module);
        kernel_free(&package->kernels[i]);
    }
    free(package);
    return ok ? EXIT_FINE : give_up(&error);
}

const struct command pack_command = {
    .name = "pack",
    .usage = "KERNEL.dot... -o K.xclbin|K.elf|K.img [--module M.elf]",
    .summary = "Wraps kernels for the software device, as an xclbin or an ELF.\n"
               "Each kernel is named after its file. Prints their signatures.",
    .example = "weft pack blur.dot edges.dot -o filter.xclbin",
    .options =
        {
            [OUTPUT] = {"output", 'o', "FILE",
                        "an .xclbin, a self-contained .elf, or an .img for gem5", NULL},
            [MODULE] = {"module", 0, "M.elf", "also write this, for XRT's module flow", NULL},
            FORCE_OPTION,
        },
    .required_operand = "KERNEL.dot",
    .run = run_pack,
};
