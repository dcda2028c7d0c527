// What the tests' NPU programs share. Each is used as: PROGRAM xclbin|module|elf CASE [ARG...]
// The kernels are those of k.xclbin, with m.elf in the module flow, or those of k.elf.
#pragma once

#include <xrt/experimental/xrt_elf.h>
#include <xrt/experimental/xrt_ext.h>
#include <xrt/experimental/xrt_kernel.h>
#include <xrt/experimental/xrt_module.h>
#include <xrt/xrt_device.h>
#include <xrt/xrt_kernel.h>

#include <cstdio>

#define EXPECT(condition) expect((condition), #condition, __LINE__)

using namespace std::chrono_literals;
using words = std::vector<std::string>;

constexpr int N = 1024;
constexpr size_t BYTES = N * sizeof(int);
constexpr auto TO_DEVICE = XCL_BO_SYNC_BO_TO_DEVICE, FROM_DEVICE = XCL_BO_SYNC_BO_FROM_DEVICE;

inline void expect(bool holds, const char *condition, int line)
{
    if (!holds)
        throw std::runtime_error("line " + std::to_string(line) + ": " + condition);
}

struct session {
    std::string flow;
    xrt::device device{0};
    xrt::hw_context context;

    explicit session(std::string name) : flow(std::move(name))
    {
        if (flow == "elf")
            context = xrt::hw_context(device, xrt::elf(std::string("k.elf")));
        else
            context = xrt::hw_context(device,
                                      device.register_xclbin(xrt::xclbin(std::string("k.xclbin"))));
    }

    xrt::kernel kernel(const std::string &name) const
    {
        if (flow == "elf")
            return xrt::ext::kernel(context, name);
        if (flow == "module")
            return xrt::ext::kernel(context, xrt::module(xrt::elf(std::string("m.elf"))), name);
        return {context, name};
    }

    void set(xrt::run &run, int index, const xrt::bo &buffer) const
    {
        run.set_arg(flow == "module" ? index + 3 : index, buffer);
    }

    // Eight bytes, because XRT reads that many in the ELF flows.
    void set(xrt::run &run, int index, uint64_t scalar) const
    {
        run.set_arg(flow == "module" ? index + 3 : index, scalar);
    }

    template <typename... Arguments>
    xrt::run prepare(const std::string &name, const Arguments &...arguments) const
    {
        xrt::run run(kernel(name));
        [[maybe_unused]] int index = 0;
        (set(run, index++, arguments), ...);
        return run;
    }

    // Holds step * i at i, on the host and on the device.
    xrt::bo ramp(int step, size_t bytes = BYTES) const
    {
        xrt::bo buffer = xrt::ext::bo(device, bytes);
        for (size_t i = 0; i < bytes / sizeof(int); i++)
            buffer.map<int *>()[i] = step * static_cast<int>(i);
        buffer.sync(TO_DEVICE);
        return buffer;
    }
};

inline ert_cmd_state finish(xrt::run run)
{
    run.start();
    return run.wait();
}

inline void complete(const xrt::run &run)
{
    EXPECT(finish(run) == ERT_CMD_STATE_COMPLETED);
}

// Whether the device holds step * i at each i below `count`, and zeros after.
inline bool holds_ramp(xrt::bo &buffer, int step, int count = N)
{
    buffer.sync(FROM_DEVICE);
    const int *values = buffer.map<int *>();
    for (int i = 0; i < static_cast<int>(buffer.size() / sizeof(int)); i++)
        if (values[i] != (i < count ? step * i : 0))
            return false;
    return true;
}

using cases = std::map<std::string, void (*)(session &, const words &)>;

inline int run_case(const cases &all, int argc, char **argv)
{
    try {
        EXPECT(argc >= 3);
        session s(argv[1]);
        all.at(argv[2])(s, words(argv + 3, argv + argc));
        std::puts("passed");
        return 0;
    } catch (const std::exception &failure) {
        std::printf("%s\n", failure.what());
        return 1;
    }
}
