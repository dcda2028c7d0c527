/* The format is DWARF's, section 6.4, with the changes that the Linux Standard Base describes. */
#include "probe/stacks/cfi.h"

#include "arch/abi.h"
#include "base/cursor.h"

#include <dwarf.h>

enum {
    REMEMBERED_RULES = 8,
    INLINE_OPERAND = 0x3f,
};

/* What the functions of one object file have in common. */
struct cie {
    uint64_t code_factor, return_register;
    int64_t data_factor;
    uint8_t encoding;
    bool has_augmentation, is_signal_frame;
    struct cursor instructions;
};

struct machine {
    const struct cie *cie;
    uintptr_t address;
    struct unwind_rule rule, initial, remembered[REMEMBERED_RULES];
    size_t depth;
};

/* From the address to the end of its segment. */
static struct cursor bytes_at(const struct dl_phdr_info *module, uintptr_t address)
{
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
         part++) {
        uintptr_t offset = address - module->dlpi_addr - part->p_vaddr;
        if (part->p_type == PT_LOAD && part->p_flags & PF_R && offset < part->p_filesz)
            return cursor_over((void *)address, part->p_filesz - offset);
    }
    return (struct cursor){.failed = true};
}

static int64_t take_signed_varint(struct cursor *bytes)
{
    size_t left = bytes->left;
    uint64_t value = cursor_varint(bytes), bits = 7 * (left - bytes->left);
    return bits > 0 && bits < 64 ? (int64_t)(value << (64 - bits)) >> (64 - bits) : (int64_t)value;
}

static uintptr_t take_pointer(struct cursor *bytes, uint8_t encoding)
{
    uintptr_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? (uintptr_t)bytes->at : 0;
    switch (encoding & 0x0f) {
    case DW_EH_PE_sdata4:
        return base + (uintptr_t)(int32_t)cursor_uint(bytes, 4);
    case DW_EH_PE_udata4:
        return base + cursor_uint(bytes, 4);
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return base + cursor_uint(bytes, 8);
    default:
        cursor_take(bytes, SIZE_MAX);
        return 0;
    }
}

/* The linker's table has pairs of a function and its entry, sorted, and relative to its start. */
static uintptr_t search_table(const struct dl_phdr_info *module, uintptr_t address)
{
    uintptr_t start = 0;
    for (size_t i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_GNU_EH_FRAME)
            start = module->dlpi_addr + module->dlpi_phdr[i].p_vaddr;
    struct cursor header = bytes_at(module, start);
    const uint8_t *encodings = start ? cursor_take(&header, 4) : NULL;
    if (!encodings || encodings[0] != 1 || encodings[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return 0;
    take_pointer(&header, encodings[1]);
    uintptr_t low = 0, high = take_pointer(&header, encodings[2]), entry = 0;
    while (high <= header.left / 8 && low < high) {
        uintptr_t middle = (low + high) / 2;
        int32_t pair[2];
        memcpy(pair, header.at + 8 * middle, sizeof pair);
        if (start + (uintptr_t)pair[0] <= address) {
            entry = start + (uintptr_t)pair[1];
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return entry;
}

static struct cursor entry_at(const struct dl_phdr_info *module, uintptr_t address)
{
    struct cursor bytes = bytes_at(module, address);
    return cursor_split(&bytes, cursor_uint(&bytes, 4));
}

static bool read_cie(struct cursor bytes, struct cie *cie)
{
    uint64_t id = cursor_uint(&bytes, 4), version = cursor_uint(&bytes, 1);
    const char *letters = cursor_text(&bytes);
    cie->code_factor = cursor_varint(&bytes);
    cie->data_factor = take_signed_varint(&bytes);
    cie->return_register = version == 1 ? cursor_uint(&bytes, 1) : cursor_varint(&bytes);
    cie->has_augmentation = *letters == 'z';
    struct cursor data = cursor_split(&bytes, cie->has_augmentation ? cursor_varint(&bytes) : 0);
    for (; *letters; letters++) {
        uint8_t encoding = strchr("LPR", *letters) ? (uint8_t)cursor_uint(&data, 1) : 0;
        cie->encoding = *letters == 'R' ? encoding : cie->encoding;
        cie->is_signal_frame |= *letters == 'S';
        if (*letters == 'P')
            take_pointer(&data, encoding);
    }
    cie->instructions = bytes;
    return id == 0 && !bytes.failed && !data.failed;
}

static enum base base_of(uint64_t number)
{
    return number == SP_REGISTER ? BASE_SP : number == FP_REGISTER ? BASE_FP : BASE_UNKNOWN;
}

/* Of all expressions, only a register with an offset: that is what signal frames have, and
 * functions that realign the stack. */
static struct location take_expression(struct cursor *code, bool *is_stored)
{
    struct cursor expression = cursor_split(code, cursor_varint(code));
    enum base base = base_of(cursor_uint(&expression, 1) - DW_OP_breg0);
    int64_t offset = take_signed_varint(&expression);
    *is_stored = expression.left == 1 && *expression.at == DW_OP_deref;
    return (struct location){expression.left == *is_stored ? base : BASE_UNKNOWN, (int32_t)offset};
}

static void set_register(struct machine *machine, uint64_t number, struct location location)
{
    if (number == FP_REGISTER)
        machine->rule.fp = location;
    else if (number == machine->cie->return_register)
        machine->rule.return_address = location;
}

static int32_t scaled(const struct machine *machine, uint64_t factored)
{
    return (int32_t)(factored * (uint64_t)machine->cie->data_factor);
}

/* For the instructions whose first operand is a register that they say something about. */
static bool run_on_register(struct machine *machine, uint8_t opcode, uint64_t number,
                            struct cursor *code)
{
    struct location location = {BASE_UNKNOWN, 0};
    bool is_stored;
    switch (opcode) {
    case DW_CFA_offset:
    case DW_CFA_offset_extended:
        location = (struct location){BASE_CFA, scaled(machine, cursor_varint(code))};
        break;
    case DW_CFA_offset_extended_sf:
        location = (struct location){BASE_CFA, scaled(machine, (uint64_t)take_signed_varint(code))};
        break;
    case DW_CFA_restore:
    case DW_CFA_restore_extended:
        location = number == FP_REGISTER ? machine->initial.fp : machine->initial.return_address;
        break;
    case DW_CFA_same_value:
        location.base = BASE_UNCHANGED;
        break;
    case DW_CFA_expression:
        location = take_expression(code, &is_stored);
        location.base = is_stored ? BASE_UNKNOWN : location.base;
        break;
    case DW_CFA_val_expression:
        take_expression(code, &is_stored);
        break;
    case DW_CFA_register:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        cursor_varint(code);
        break;
    case DW_CFA_undefined:
        break;
    default:
        return false;
    }
    set_register(machine, number, location);
    return true;
}

static bool run_instruction(struct machine *machine, struct cursor *code)
{
    struct unwind_rule *rule = &machine->rule;
    uint8_t byte = (uint8_t)cursor_uint(code, 1), opcode = byte & ~INLINE_OPERAND ?: byte;
    switch (opcode) {
    case DW_CFA_advance_loc:
        machine->address += (byte & INLINE_OPERAND) * machine->cie->code_factor;
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        machine->address +=
            cursor_uint(code, 1U << (opcode - DW_CFA_advance_loc1)) * machine->cie->code_factor;
        return true;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_register:
        rule->cfa.base = base_of(cursor_varint(code));
        rule->is_cfa_stored = false;
        if (opcode == DW_CFA_def_cfa_register)
            return true;
        __attribute__((fallthrough));
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
        rule->cfa.offset = opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset
                               ? (int32_t)cursor_varint(code)
                               : scaled(machine, (uint64_t)take_signed_varint(code));
        return true;
    case DW_CFA_def_cfa_expression:
        rule->cfa = take_expression(code, &rule->is_cfa_stored);
        return true;
    case DW_CFA_remember_state:
        if (machine->depth == REMEMBERED_RULES)
            return false;
        machine->remembered[machine->depth++] = *rule;
        return true;
    case DW_CFA_restore_state:
        if (machine->depth == 0)
            return false;
        *rule = machine->remembered[--machine->depth];
        return true;
    case DW_CFA_GNU_args_size:
        cursor_varint(code);
        return true;
    case DW_CFA_nop:
    case DW_CFA_AARCH64_negate_ra_state:
        return true;
    default:
        return run_on_register(machine, opcode,
                               byte > INLINE_OPERAND ? byte & INLINE_OPERAND : cursor_varint(code),
                               code);
    }
}

static bool run_until(struct machine *machine, struct cursor code, uintptr_t address)
{
    while (code.left && machine->address <= address)
        if (!run_instruction(machine, &code))
            return false;
    return !code.failed;
}

struct unwind_rule cfi_find_rule(const struct dl_phdr_info *module, uintptr_t address)
{
    struct cie cie = {0};
    uintptr_t found = search_table(module, address);
    struct cursor entry = found ? entry_at(module, found) : (struct cursor){0};
    uintptr_t cie_address = (uintptr_t)entry.at;
    cie_address -= cursor_uint(&entry, 4);
    if (entry.failed || !read_cie(entry_at(module, cie_address), &cie))
        return (struct unwind_rule){0};
    uintptr_t function = take_pointer(&entry, cie.encoding);
    uintptr_t size = take_pointer(&entry, cie.encoding & 0x0f);
    cursor_take(&entry, cie.has_augmentation ? cursor_varint(&entry) : 0);

    struct machine machine = {&cie, function,
                              .rule = {.return_address.base = BASE_UNCHANGED,
                                       .fp.base = BASE_UNCHANGED,
                                       .is_signal_frame = cie.is_signal_frame,
                                       .function = function}};
    bool is_known = address - function < size && run_until(&machine, cie.instructions, address);
    machine.initial = machine.rule;
    return is_known && run_until(&machine, entry, address) ? machine.rule : (struct unwind_rule){0};
}
