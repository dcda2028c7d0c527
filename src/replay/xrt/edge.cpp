#include "replay/xrt/edge.h"

#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <string>

namespace
{

std::string exception_text, string_argument;
std::map<std::string, std::string> texts;
std::map<std::string, uint32_t> numbers;

} // namespace

const char *edge_call(xrt_function *function, const word arguments[CALL_WORDS], word *result)
{
    const word *a = arguments;
    try {
        *result = function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
        return nullptr;
    } catch (const std::exception &exception) {
        exception_text = exception.what();
    } catch (...) {
        exception_text = "an exception with no text";
    }
    return exception_text.c_str();
}

void edge_release(handle object)
{
    std::shared_ptr<void> owner;
    static_assert(sizeof owner == sizeof object);
    std::memcpy(static_cast<void *>(&owner), &object, sizeof object);
}

word edge_string(const char *text)
{
    string_argument = text;
    return reinterpret_cast<word>(&string_argument);
}

void edge_config_clear()
{
    texts.clear();
    numbers.clear();
}

void edge_config_add(const char *key, const char *value)
{
    texts[key] = value;
    numbers[key] = static_cast<uint32_t>(std::strtoul(value, nullptr, 10));
}

word edge_config(bool has_texts)
{
    return has_texts ? reinterpret_cast<word>(&texts) : reinterpret_cast<word>(&numbers);
}

void edge_set_setting(xrt_function *set, const char *key, const char *value)
{
    const std::string name = key, text = value;
    const word arguments[CALL_WORDS] = {reinterpret_cast<word>(&name),
                                        reinterpret_cast<word>(&text)};
    word unused;
    edge_call(set, arguments, &unused);
}

const char *edge_get_setting(xrt_function *get, const char *key)
{
    using getter = std::string(const char *, const std::string &);
    try {
        string_argument = reinterpret_cast<getter *>(reinterpret_cast<void *>(get))(key, "");
    } catch (const std::exception &) {
        string_argument.clear();
    }
    return string_argument.c_str();
}
