#include "probe/xrt/edge.h"

#include <any>
#include <cstdio>
#include <cstring>
#include <functional>
#include <istream>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace
{

using strong = std::shared_ptr<void>;
using weak = std::weak_ptr<void>;
static_assert(sizeof(strong) == sizeof(handle) && sizeof(weak) == sizeof(handle));

// A smart pointer whose reference travels to and from C as plain bytes.
template <typename Pointer> union carried {
    explicit carried(handle from) : bytes()
    {
        std::memcpy(static_cast<void *>(&pointer), &from, sizeof from);
    }
    explicit carried(Pointer from) : pointer(std::move(from))
    {
    }
    ~carried()
    {
    }
    handle to_c() const
    {
        handle result;
        std::memcpy(&result, static_cast<const void *>(&pointer), sizeof result);
        return result;
    }
    handle bytes;
    Pointer pointer;
};

template <typename Signature> Signature *as(xrt_function *function)
{
    return reinterpret_cast<Signature *>(reinterpret_cast<void *>(function));
}

template <typename Action> bool attempt(Action action)
{
    try {
        return action();
    } catch (...) {
        return false;
    }
}

word call(xrt_function *function, const word arguments[CALL_WORDS],
          void (*observe)(void *, const char *), void *context)
{
    const word *a = arguments;
    try {
        return function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
    } catch (const std::exception &exception) {
        observe(context, exception.what());
        throw;
    } catch (...) {
        observe(context, "the thread was cancelled, or the exception has no text");
        throw;
    }
}

bool try_call(xrt_function *function, const word arguments[CALL_WORDS], word *result)
{
    const word *a = arguments;
    return function && attempt([&] {
               *result = function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
               return true;
           });
}

handle watch(handle object)
{
    return carried<weak>(weak(carried<strong>(object).pointer)).to_c();
}

void unwatch(handle watched)
{
    carried<weak>(watched).pointer.reset();
}

handle hold(handle watched)
{
    return watched.control ? carried<strong>(carried<weak>(watched).pointer.lock()).to_c()
                           : watched;
}

void release(handle held)
{
    carried<strong>(held).pointer.reset();
}

bool has_died(handle watched)
{
    return watched.control && carried<weak>(watched).pointer.expired();
}

const char *string_text(const void *string)
{
    return static_cast<const std::string *>(string)->c_str();
}

const void *view_data(const void *view, size_t *size)
{
    *size = static_cast<const std::string_view *>(view)->size();
    return static_cast<const std::string_view *>(view)->data();
}

void list_config(const void *map, bool has_texts, edge_sink *sink, void *context)
{
    auto give = [&](const char *text) { sink(context, text, std::strlen(text) + 1); };
    if (has_texts) {
        for (const auto &entry : *static_cast<const std::map<std::string, std::string> *>(map)) {
            give(entry.first.c_str());
            give(entry.second.c_str());
        }
        return;
    }
    for (const auto &entry : *static_cast<const std::map<std::string, uint32_t> *>(map)) {
        char number[16];
        std::snprintf(number, sizeof number, "%u", entry.second);
        give(entry.first.c_str());
        give(number);
    }
}

// Going through the buffer leaves the stream's flags alone. XRT reads an ELF from position 0.
bool read_stream(void *stream, edge_sink *sink, void *context)
{
    return attempt([&] {
        std::streambuf *buffer = static_cast<std::istream *>(stream)->rdbuf();
        std::streampos position = buffer->pubseekoff(0, std::ios::cur, std::ios::in);
        if (position < 0 || buffer->pubseekpos(0, std::ios::in) != 0)
            return false;
        char piece[4096];
        for (std::streamsize size; (size = buffer->sgetn(piece, sizeof piece)) > 0;)
            sink(context, piece, static_cast<size_t>(size));
        buffer->pubseekpos(position, std::ios::in);
        return true;
    });
}

std::any device_fact(xrt_function *get_info, handle device, unsigned key)
{
    const unsigned caller_version[3] = {};
    return get_info ? as<std::any(handle *, unsigned, const unsigned *)>(get_info)(&device, key,
                                                                                   caller_version)
                    : std::any();
}

void device_text(xrt_function *get_info, handle device, unsigned key, char *text, size_t size)
{
    text[0] = 0;
    attempt([&] {
        return std::snprintf(
                   text, size, "%s",
                   std::any_cast<std::string>(device_fact(get_info, device, key)).c_str()) > 0;
    });
}

bool device_flag(xrt_function *get_info, handle device, unsigned key)
{
    return attempt([&] { return std::any_cast<bool>(device_fact(get_info, device, key)); });
}

// How XRT's internal description of a parameter starts.
struct kernel_argument {
    std::string name, host_type, port;
    size_t port_width, index, offset, size, host_size, descriptor_offset;
    int type;
};

bool list_parameters(xrt_function *get_args, handle kernel, edge_sink *sink, void *context)
{
    return get_args && attempt([&] {
               auto arguments =
                   as<std::vector<const kernel_argument *>(handle *)>(get_args)(&kernel);
               size_t position = 0;
               for (const kernel_argument *argument : arguments) {
                   if (argument->index == SIZE_MAX) // registers that are no parameters come last
                       break;
                   // Indexes that count up show that the layout is still the one above.
                   if (argument->index != position++)
                       return false;
                   parameter found = {argument->name.c_str(), argument->host_type.c_str(),
                                      argument->size, argument->type, 0};
                   sink(context, &found, sizeof found);
               }
               return true;
           });
}

bool add_callback(xrt_function *add, handle run, void (*callback)(const void *, unsigned))
{
    using function = std::function<void(const void *, unsigned, void *)>;
    constexpr unsigned completed = 4;
    return add && attempt([&] {
               as<void(handle *, unsigned, function, void *)>(add)(
                   &run, completed,
                   [callback](const void *impl, unsigned state, void *) { callback(impl, state); },
                   nullptr);
               return true;
           });
}

} // namespace

extern "C" __attribute__((visibility("default"))) const edge weft_xrt_edge = {
    call,        try_call,    watch,       unwatch,         hold,
    release,     has_died,    string_text, view_data,       list_config,
    read_stream, device_text, device_flag, list_parameters, add_callback,
};
