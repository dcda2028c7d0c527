// Uses XRT's C++ API, as on an Alveo card. usage: cpp_api XCLBIN, with vadd(a, b, c, n) in it.
#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>
#include <xrt/xrt_kernel.h>

#include <cstdio>
#include <numeric>

int main(int argc, char **argv)
{
    try {
        xrt::device device(0);
        xrt::kernel vadd(device, device.load_xclbin(xrt::xclbin(std::string(argv[argc - 1]))),
                         "vadd");
        xrt::bo b(device, 4096, vadd.group_id(1)), c(device, 4096, vadd.group_id(2));
        for (int frame = 0; frame < 3; frame++) {
            // A new buffer and a new run each time, most likely at the old ones' addresses.
            xrt::bo a(device, 4096, vadd.group_id(0));
            std::iota(a.map<int *>(), a.map<int *>() + 1024, frame);
            a.sync(XCL_BO_SYNC_BO_TO_DEVICE);
            vadd(a, b, c, 100 + frame).wait();
            c.sync(XCL_BO_SYNC_BO_FROM_DEVICE);
        }
        std::puts("passed");
        return 0;
    } catch (const std::exception &failure) {
        std::puts(failure.what());
        return 1;
    }
}
