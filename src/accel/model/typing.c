#include "accel/model/typing.h"

#include "base/text/text.h"

bool typing_add(struct typing *typing, const char *text, struct error *error)
{
    const char *equals = strchr(text, '='), *name = equals ? equals + 1 : text;
    const struct number_type *type = number_type_of(name);
    if (!type)
        return fail(error, "--type takes " NUMBER_TYPE_NAMES ", not \"%s\"", name);
    if (typing->count == MOST_TYPINGS)
        return fail(error, "--type may be given at most %d times", MOST_TYPINGS);
    __typeof__(*typing->rules) *rule = &typing->rules[typing->count++];
    snprintf(rule->argument, sizeof rule->argument, "%.*s", equals ? (int)(equals - text) : 0,
             text);
    snprintf(rule->type, sizeof rule->type, "%s", type->name);
    return true;
}

const struct number_type *typing_find(const struct typing *typing,
                                      const struct accel_kernel *kernel, uint32_t argument)
{
    const struct parameter *parameter =
        argument < kernel->parameter_count ? &kernel->parameters[argument] : NULL;
    const char *type = parameter ? parameter->type : "";
    for (size_t i = 0; i < typing->count; i++) {
        const char *wanted = typing->rules[i].argument;
        if (!*wanted)
            type = typing->rules[i].type;
        else if (strcmp(wanted, id_text(argument).text) == 0 ||
                 (parameter && strcmp(wanted, parameter->name) == 0))
            return number_type_of(typing->rules[i].type);
    }
    return number_type_of(type);
}
