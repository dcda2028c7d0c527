#include "probe/core/bpf.h"

#include <string.h>

static uint32_t calculate(unsigned operation, uint32_t a, uint32_t b)
{
    switch (operation) {
    // clang-format off
    case BPF_ADD: return a + b;
    case BPF_SUB: return a - b;
    case BPF_MUL: return a * b;
    case BPF_DIV: return b ? a / b : 0;
    case BPF_AND: return a & b;
    case BPF_OR:  return a | b;
    case BPF_XOR: return a ^ b;
    case BPF_LSH: return a << b % 32;
    case BPF_RSH: return a >> b % 32;
    default:      return -a;
        // clang-format on
    }
}

static uint32_t jump_length(const struct sock_filter *step, uint32_t a, uint32_t b)
{
    switch (BPF_OP(step->code)) {
    // clang-format off
    case BPF_JEQ:  return a == b ? step->jt : step->jf;
    case BPF_JGT:  return a > b ? step->jt : step->jf;
    case BPF_JGE:  return a >= b ? step->jt : step->jf;
    case BPF_JSET: return a & b ? step->jt : step->jf;
    default:       return step->k;
        // clang-format on
    }
}

static uint32_t load(const struct sock_filter *step, const struct seccomp_data *call,
                     const uint32_t memory[BPF_MEMWORDS], bool *reads_arguments)
{
    uint32_t value = BPF_MODE(step->code) == BPF_LEN ? sizeof *call : step->k;
    if (BPF_MODE(step->code) == BPF_MEM)
        return memory[step->k % BPF_MEMWORDS];
    if (BPF_MODE(step->code) == BPF_ABS && step->k <= sizeof *call - sizeof value) {
        memcpy(&value, (const char *)call + step->k, sizeof value);
        *reads_arguments |= step->k >= offsetof(struct seccomp_data, instruction_pointer);
    }
    return value;
}

uint32_t bpf_run(const struct sock_filter *program, size_t length, const struct seccomp_data *call,
                 bool *reads_arguments)
{
    uint32_t a = 0, x = 0, memory[BPF_MEMWORDS] = {0};
    for (size_t at = 0; at < length; at++) {
        const struct sock_filter *step = &program[at];
        uint32_t operand = BPF_SRC(step->code) == BPF_X ? x : step->k;
        switch (BPF_CLASS(step->code)) {
        // clang-format off
        case BPF_LD:  a = load(step, call, memory, reads_arguments); break;
        case BPF_LDX: x = load(step, call, memory, reads_arguments); break;
        case BPF_ST:  memory[step->k % BPF_MEMWORDS] = a; break;
        case BPF_STX: memory[step->k % BPF_MEMWORDS] = x; break;
        case BPF_ALU: a = calculate(BPF_OP(step->code), a, operand); break;
        case BPF_JMP: at += jump_length(step, a, operand); break;
        case BPF_RET: return BPF_RVAL(step->code) == BPF_A ? a : step->k;
        default:      a = x = BPF_MISCOP(step->code) == BPF_TAX ? a : x;
            // clang-format on
        }
    }
    return SECCOMP_RET_KILL;
}
