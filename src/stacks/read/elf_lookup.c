#include "stacks/read/elf_lookup.h"

#include "base/app/alloc.h"
#include "base/containers/bytes.h"
#include "base/macros.h"
#include "base/os/say.h"
#include "stacks/read/user_code.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

struct elf_file {
    int fd;
    Elf *elf;
};

struct lookup {
    struct code_place *const *places;
    size_t count;
    struct pool *pool;
};

static uint64_t identity_of(Elf *elf)
{
    const void *id;
    size_t count;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    if (size > 0)
        return module_identity(id, (size_t)size, true);
    const Elf64_Phdr *headers = elf_getphdrnum(elf, &count) == 0 ? elf64_getphdr(elf) : NULL;
    return headers ? module_identity(headers, count * sizeof *headers, false) : 0;
}

static void close_elf(struct elf_file *file)
{
    elf_end(file->elf);
    if (file->fd >= 0)
        close(file->fd);
    *file = (struct elf_file){-1, NULL};
}

/* A recording may name anything, such as a device. */
static struct elf_file open_elf(const char *path, uint64_t identity)
{
    struct stat status;
    struct elf_file file = {-1, NULL};
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        file.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    file.elf = file.fd < 0 ? NULL : elf_begin(file.fd, ELF_C_READ_MMAP, NULL);
    if (!file.elf || identity_at_path(identity_of(file.elf), path, strlen(path)) != identity)
        close_elf(&file);
    return file;
}

/* Where gdb looks. libdw's own search would also ask servers. */
static struct elf_file open_debug_file(Elf *elf, const struct code_place *place)
{
    const uint8_t *id;
    ssize_t size = dwelf_elf_gnu_build_id(elf, (const void **)&id);
    const char *link = dwelf_elf_gnu_debuglink(elf, &(GElf_Word){0});
    int folder = (int)(basename(place->module) - place->module);
    struct elf_file file = {-1, NULL};
    for (int choice = 0; size > 0 && !file.elf && choice < (link ? 3 : 1); choice++) {
        struct bytes path = {0};
        for (ssize_t i = 0; choice == 0 && i < size; i++)
            bytes_format(&path, "%s%02x%s", i ? "" : "/usr/lib/debug/.build-id/", id[i],
                         i == 0          ? "/"
                         : i == size - 1 ? ".debug"
                                         : "");
        if (choice > 0)
            bytes_format(&path, "%.*s%s%s", folder, place->module, choice == 2 ? ".debug/" : "",
                         link);
        require_memory(!path.failed);
        file = open_elf((const char *)path.data, place->identity);
        bytes_free(&path);
    }
    return file;
}

/* C++'s names come without their parameters. */
static const char *readable_name(const struct lookup *lookup, const char *name)
{
    char *plain = strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    const char *text = plain ?: name, *end = plain ? strrchr(plain, ')') : NULL;
    for (int depth = 1; end && end > text && depth > 0;) {
        end--;
        depth += (*end == ')') - (*end == '(');
    }
    name = pool_copy(lookup->pool, text, end ? (size_t)(end - text) : strlen(text));
    free(plain);
    return name;
}

static size_t first_from(const struct lookup *lookup, uint64_t address)
{
    size_t low = 0, high = lookup->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (lookup->places[middle]->address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Of a function's names, the public one has the fewest underscores in front. */
static void offer_symbol(const struct lookup *lookup, const GElf_Sym *symbol, Elf *elf,
                         size_t texts)
{
    for (size_t i = first_from(lookup, symbol->st_value);
         i < lookup->count && lookup->places[i]->address - symbol->st_value < symbol->st_size;
         i++) {
        const char *name = elf_strptr(elf, texts, symbol->st_name);
        const char **held = &lookup->places[i]->lines[0].function;
        if (name && (!**held || strspn(name, "_") < strspn(*held, "_")))
            *held = readable_name(lookup, name);
    }
}

/* One pass over the symbols serves all the places. */
static void find_symbols(const struct lookup *lookup, Elf *elf)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++)
            if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
                offer_symbol(lookup, &symbol, elf, header.sh_link);
    }
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    return dwarf_formstring(dwarf_attr_integrate(die, name, &(Dwarf_Attribute){0})) ?: "";
}

static uint64_t number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &(Dwarf_Attribute){0}), &number);
    return number;
}

static const char *whole_path(const struct lookup *lookup, Dwarf_Die *unit, const char *path)
{
    const char *folder = path && *path != '/' ? text_of(unit, DW_AT_comp_dir) : "";
    char *joined =
        xformat("%s%s%s", *folder == '/' ? folder : "", *folder == '/' ? "/" : "", path ?: "");
    char *real = *joined == '/' && strstr(joined, "/.") ? realpath(joined, NULL) : NULL;
    path = pool_copy(lookup->pool, real ?: joined, strlen(real ?: joined));
    free(real);
    free(joined);
    return path;
}

static struct source_line callers_line(const struct lookup *lookup, Dwarf_Die *unit,
                                       Dwarf_Die *inlined)
{
    Dwarf_Files *files = NULL;
    dwarf_getsrcfiles(unit, &files, NULL);
    const char *path = dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL);
    return (struct source_line){"", whole_path(lookup, unit, path),
                                number_of(inlined, DW_AT_call_line)};
}

static void find_lines(const struct lookup *lookup, struct code_place *place, Dwarf_Die *unit,
                       Dwarf_Die *content)
{
    int number = 0;
    Dwarf_Line *found = dwarf_getsrc_die(unit, place->address);
    Dwarf_Die *innermost = NULL, *scopes = NULL;
    if (dwarf_lineno(found, &number) != 0 || number <= 0)
        return;
    /* The first search goes on from an inlined function's definition; the second, from its call. */
    int count = dwarf_getscopes(content, place->address, &innermost) > 0
                    ? dwarf_getscopes_die(innermost, &scopes)
                    : 0;
    const char *symbol = place->lines[0].function;
    struct source_line *line = place->lines =
        pool_take(lookup->pool, (size_t)(count > 0 ? count + 1 : 1) * sizeof *line);
    *line = (struct source_line){"", whole_path(lookup, unit, dwarf_linesrc(found, NULL, NULL)),
                                 (uint64_t)number};
    for (int i = 0; i < count && !*line->function; i++) {
        int tag = dwarf_tag(&scopes[i]);
        const char *linked = text_of(&scopes[i], DW_AT_linkage_name);
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
            line->function = readable_name(
                lookup, strncmp(linked, "_Z", 2) == 0 ? linked : text_of(&scopes[i], DW_AT_name));
        if (tag == DW_TAG_inlined_subroutine)
            *++line = callers_line(lookup, content, &scopes[i]);
    }
    line->function = *line->function ? line->function : symbol;
    place->line_count = (size_t)(line - place->lines) + 1;
    free(innermost);
    free(scopes);
}

/* By each unit's own ranges, since clang writes no table of them. */
static bool find_all_lines(const struct lookup *lookup, Elf *elf)
{
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    Dwarf_Die unit, split;
    uint8_t type;
    bool has_units = false;
    for (Dwarf_CU *at = NULL;
         dwarf && dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, &split) == 0;) {
        Dwarf_Addr base, start, end;
        has_units = true;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;)
            /* Code that the linker dropped is said to lie at 0. */
            for (size_t i = first_from(lookup, start);
                 start > 1 && i < lookup->count && lookup->places[i]->address < end; i++)
                find_lines(lookup, lookup->places[i], &unit,
                           type == DW_UT_skeleton && split.addr ? &split : &unit);
    }
    dwarf_end(dwarf);
    return has_units;
}

void elf_look_up(struct code_place *const places[], size_t count, struct pool *pool)
{
    const struct lookup lookup = {places, count, pool};
    elf_version(EV_CURRENT);
    struct elf_file file = open_elf(places[0]->module, places[0]->identity);
    debug(DEBUG_INPUT, "%s %s", places[0]->module,
          file.elf ? "gives the names of its code" : "is gone or has changed");
    if (!file.elf)
        return;
    for (size_t i = 0; i < count; i++) {
        places[i]->lines = pool_take(pool, sizeof *places[i]->lines);
        places[i]->lines[0] = (struct source_line){"", "", 0};
        places[i]->line_count = 1;
    }
    find_symbols(&lookup, file.elf);
    if (!is_in_library_module(places[0]) && !find_all_lines(&lookup, file.elf)) {
        struct elf_file separate = open_debug_file(file.elf, places[0]);
        if (separate.elf)
            find_symbols(&lookup, separate.elf);
        find_all_lines(&lookup, separate.elf);
        close_elf(&separate);
    }
    close_elf(&file);
}
