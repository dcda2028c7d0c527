#include "sim/kernel/operations.h"

#include "sim/kernel/datatype.h"

#include <math.h>
#include <strings.h>

static uint32_t divide(int32_t a, int32_t b)
{
    return b == -1 ? 0 - (uint32_t)a : (uint32_t)(a / b);
}

static int32_t truncate_saturating(float value)
{
    if (isnan(value))
        return 0;
    if (value >= 0x1p31F)
        return INT32_MAX;
    return value < -0x1p31F ? INT32_MIN : (int32_t)value;
}

/* Processors differ in the NaN that they make of numbers, and a replay may run on another. */
static uint32_t result_of(float result, float a, float b)
{
    return isnan(result) && !isunordered(a, b) ? 0xffc00000 : token_of(result);
}

/* Defines a compute_function from the expression for one token. Only a macro gives each operation a
 * loop of its own, which the compiler can vectorise. */
#define EACH(name, expression)                                                                     \
    static void compute_##name(uint32_t *restrict results, const uint32_t *const in[], size_t n)   \
    {                                                                                              \
        for (size_t i = 0; i < n; i++)                                                             \
            results[i] = (uint32_t)(expression);                                                   \
    }
/* Operand k as unsigned, signed and float. */
#define U(k) (in[k][i])
#define S(k) ((int32_t)U(k))
#define F(k) float_of(U(k))

EACH(add, U(0) + U(1))
EACH(sub, U(0) - U(1))
EACH(mul, U(0) * U(1))
EACH(div, divide(S(0), S(1)))
EACH(rem, U(0) - divide(S(0), S(1)) * U(1))
EACH(udiv, U(0) / U(1))
EACH(urem, U(0) % U(1))
EACH(neg, 0 - U(0))
EACH(abs, S(0) < 0 ? 0 - U(0) : U(0))
EACH(min, S(0) < S(1) ? S(0) : S(1))
EACH(max, S(0) > S(1) ? S(0) : S(1))
EACH(bit_and, U(0) & U(1))
EACH(bit_or, U(0) | U(1))
EACH(bit_xor, U(0) ^ U(1))
EACH(bit_not, ~U(0))
EACH(sl, U(0) << (U(1) & 31))
EACH(sr, U(0) >> (U(1) & 31))
EACH(sra, S(0) >> (U(1) & 31))
EACH(eq, U(0) == U(1))
EACH(ne, U(0) != U(1))
EACH(lt, S(0) < S(1))
EACH(le, S(0) <= S(1))
EACH(gt, S(0) > S(1))
EACH(ge, S(0) >= S(1))
EACH(ult, U(0) < U(1))
EACH(ule, U(0) <= U(1))
EACH(ugt, U(0) > U(1))
EACH(uge, U(0) >= U(1))
EACH(sext, (int32_t)(U(0) << (-U(1) & 31)) >> (-U(1) & 31))
EACH(move, U(0))
EACH(unknown, in != NULL)
EACH(fadd, result_of(F(0) + F(1), F(0), F(1)))
EACH(fsub, result_of(F(0) - F(1), F(0), F(1)))
EACH(fmul, result_of(F(0) * F(1), F(0), F(1)))
EACH(fdiv, result_of(F(0) / F(1), F(0), F(1)))
EACH(fneg, token_of(-F(0)))
EACH(fabs, token_of(fabsf(F(0))))
EACH(fsqrt, result_of(sqrtf(F(0)), F(0), 0))
EACH(fmin, F(1) < F(0) || isnan(F(0)) ? U(1) : U(0))
EACH(fmax, F(1) > F(0) || isnan(F(0)) ? U(1) : U(0))
EACH(feq, F(0) == F(1))
EACH(fne, F(0) != F(1))
EACH(flt, F(0) < F(1))
EACH(fle, F(0) <= F(1))
EACH(fgt, F(0) > F(1))
EACH(fge, F(0) >= F(1))
EACH(itof, token_of((float)S(0)))
EACH(ftoi, truncate_saturating(F(0)))
EACH(select, U(0) ? U(1) : U(2))

static const struct operation operations[] = {
    {"const", "", 'd', .role = ROLE_CONST},
    {"param", "", 'd', .role = ROLE_PARAM},
    {"count", "", 'i', .role = ROLE_COUNT},
    {"index", "", 'i', .role = ROLE_INDEX},
    {"input", "", 'd', .role = ROLE_INPUT},
    {"output", "d", '-', .role = ROLE_OUTPUT},
    {"load", "io", 'd', .role = ROLE_LOAD},
    {"store", "ido", 'i', .role = ROLE_STORE},
    {"carry", "dc", 'd', .role = ROLE_CARRY},
    {"init", "dc", 'd', .role = ROLE_INIT},
    {"branch", "ip", 'p', .role = ROLE_BRANCH},
    {"merge", "idd", 'd', .role = ROLE_MERGE},
    {"select", "ipp", 'p', .compute = compute_select},
    {"add", "ii", 'i', .compute = compute_add},
    {"sub", "ii", 'i', .compute = compute_sub},
    {"mul", "ii", 'i', .compute = compute_mul, .latency = 3},
    {"div", "ii", 'i', .compute = compute_div, .divides = true, .latency = 12},
    {"rem", "ii", 'i', .compute = compute_rem, .divides = true, .latency = 12},
    {"udiv", "ii", 'i', .compute = compute_udiv, .divides = true, .latency = 12},
    {"urem", "ii", 'i', .compute = compute_urem, .divides = true, .latency = 12},
    {"neg", "i", 'i', .compute = compute_neg},
    {"abs", "i", 'i', .compute = compute_abs},
    {"min", "ii", 'i', .compute = compute_min},
    {"max", "ii", 'i', .compute = compute_max},
    {"and", "ii", 'i', .compute = compute_bit_and},
    {"or", "ii", 'i', .compute = compute_bit_or},
    {"xor", "ii", 'i', .compute = compute_bit_xor},
    {"not", "i", 'i', .compute = compute_bit_not},
    {"sl", "ii", 'i', .compute = compute_sl},
    {"sr", "ii", 'i', .compute = compute_sr},
    {"sra", "ii", 'i', .compute = compute_sra},
    {"eq", "ii", 'i', .compute = compute_eq},
    {"ne", "ii", 'i', .compute = compute_ne},
    {"lt", "ii", 'i', .compute = compute_lt},
    {"le", "ii", 'i', .compute = compute_le},
    {"gt", "ii", 'i', .compute = compute_gt},
    {"ge", "ii", 'i', .compute = compute_ge},
    {"ult", "ii", 'i', .compute = compute_ult},
    {"ule", "ii", 'i', .compute = compute_ule},
    {"ugt", "ii", 'i', .compute = compute_ugt},
    {"uge", "ii", 'i', .compute = compute_uge},
    {"sext", "ii", 'i', .compute = compute_sext},
    {"move", "d", 'd', .compute = compute_move},
    {UNKNOWN_OPERATION, "ooo", 'd', .compute = compute_unknown},
    {"fadd", "ff", 'f', .compute = compute_fadd, .latency = 4},
    {"fsub", "ff", 'f', .compute = compute_fsub, .latency = 4},
    {"fmul", "ff", 'f', .compute = compute_fmul, .latency = 4},
    {"fdiv", "ff", 'f', .compute = compute_fdiv, .latency = 14},
    {"fneg", "f", 'f', .compute = compute_fneg},
    {"fabs", "f", 'f', .compute = compute_fabs},
    {"fsqrt", "f", 'f', .compute = compute_fsqrt, .latency = 14},
    {"fmin", "ff", 'f', .compute = compute_fmin},
    {"fmax", "ff", 'f', .compute = compute_fmax},
    {"feq", "ff", 'i', .compute = compute_feq},
    {"fne", "ff", 'i', .compute = compute_fne},
    {"flt", "ff", 'i', .compute = compute_flt},
    {"fle", "ff", 'i', .compute = compute_fle},
    {"fgt", "ff", 'i', .compute = compute_fgt},
    {"fge", "ff", 'i', .compute = compute_fge},
    {"itof", "i", 'f', .compute = compute_itof, .latency = 2},
    {"ftoi", "f", 'i', .compute = compute_ftoi, .latency = 2},
    {0},
};

/* How other tools of the field spell the same operations. */
static const struct alias {
    const char *alias, *name;
} aliases[] = {
    {"mult", "mul"}, {"fmult", "fmul"}, {"shl", "sl"}, {"lshr", "sr"}, {"ashr", "sra"}, {0},
};

const struct operation *operation_find(const char *name)
{
    for (const struct operation *operation = operations; operation->name; operation++)
        if (strcasecmp(name, operation->name) == 0)
            return operation;
    for (const struct alias *alias = aliases; alias->name; alias++)
        if (strcasecmp(name, alias->alias) == 0)
            return operation_find(alias->name);
    return NULL;
}

_Static_assert(COUNT_OF(operations) <= MAX_OPERATIONS, "each has a number");

unsigned operation_number(const struct operation *operation)
{
    return (unsigned)(operation - operations);
}

const struct operation *operation_numbered(unsigned number)
{
    return number + 1 < COUNT_OF(operations) ? &operations[number] : NULL;
}
