#include "formats/xclbin/metadata.h"

#include "sim/kernel/registers.h"

static const struct xclbin_argument leading_arguments[MODULE_LEADING_ARGUMENTS] = {
    {{"opcode"}, "uint64_t", 0x00, 8, .is_buffer = false},
    {{"instr"}, "char*", 0x08, 8, .is_buffer = true},
    {{"ninstr"}, "uint", 0x10, 4, .is_buffer = false},
};

static struct xclbin_argument describe(const struct kernel *kernel, unsigned index)
{
    const struct argument *argument = &kernel->arguments[index];
    bool is_buffer = argument->kind != ARGUMENT_SCALAR;
    /* XRT's C API takes a scalar from its variable arguments by this name. */
    const char *scalar_type = argument->datatype->is_float ? "float" : "int";
    return (struct xclbin_argument){
        .name = argument_identifier(argument),
        .type = is_buffer ? argument->datatype->pointer_name : scalar_type,
        .offset = register_of_argument(kernel, index),
        .size = is_buffer ? 8 : 4,
        .is_buffer = is_buffer,
    };
}

bool xclbin_argument(const struct xclbin_contents *contents, unsigned kernel, unsigned index,
                     struct xclbin_argument *argument)
{
    unsigned first = contents->for_module ? MODULE_LEADING_ARGUMENTS : 0;
    unsigned count_index = first + kernel_passed_arguments(&contents->kernels[kernel]);
    if (index < first)
        *argument = leading_arguments[index];
    else if (index < count_index)
        *argument = describe(&contents->kernels[kernel], index - first);
    else
        *argument = (struct xclbin_argument){{COUNT_NAME}, "uint", REGISTER_COUNT, .size = 4};
    return index <= count_index;
}

static void write_kernel(const struct xclbin_contents *contents, unsigned kernel, struct bytes *xml)
{
    bytes_format(xml,
                 " <kernel name=\"%s\" type=\"dpu\" language=\"c\">\n"
                 "  <extended-data subtype=\"1\" functional=\"0\" dpu_kernel_id=\"%#x\"/>\n"
                 "  <port name=\"registers\" mode=\"slave\" range=\"%#x\" dataWidth=\"32\"/>\n",
                 contents->kernels[kernel].name, kernel_id(kernel), UNIT_ADDRESS_RANGE);
    struct xclbin_argument argument;
    for (unsigned i = 0; xclbin_argument(contents, kernel, i, &argument); i++)
        bytes_format(xml,
                     "  <arg id=\"%u\" name=\"%s\" type=\"%s\" addressQualifier=\"%d\""
                     " port=\"registers\" offset=\"0x%x\" size=\"%#x\" hostOffset=\"0x0\""
                     " hostSize=\"%#x\"/>\n",
                     i, argument.name.text, argument.type, argument.is_buffer, argument.offset,
                     argument.size, argument.size);
    bytes_format(xml,
                 "  <instance name=\"" UNIT_NAME_FORMAT "\">"
                 "<addrRemap port=\"registers\" base=\"%#x\"/></instance>\n"
                 " </kernel>\n",
                 kernel, unit_address(kernel));
}

void xclbin_write_metadata(const struct xclbin_contents *contents, struct bytes *xml)
{
    bytes_format(xml, "<?xml version=\"1.0\"?>\n<project name=\"weft\"><platform><device><core>\n");
    for (unsigned kernel = 0; kernel < contents->kernel_count; kernel++)
        write_kernel(contents, kernel, xml);
    bytes_format(xml, "</core></device></platform></project>\n");
}
