/* Uses XRT's C API, as on an Alveo card. usage: c_api XCLBIN, with vadd(a, b, c, n) in it. */
#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>
#include <xrt/xrt_kernel.h>

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition) expect((condition) != 0, #condition)

enum {
    N = 1024,
    BYTES = N * sizeof(int)
};

static atomic_int callbacks;

static void expect(int holds, const char *condition)
{
    if (holds)
        return;
    printf("failed: %s\n", condition);
    exit(1);
}

static void count_callback(xrtRunHandle run, enum ert_cmd_state state, void *data)
{
    (void)run, (void)data;
    callbacks += state == ERT_CMD_STATE_COMPLETED;
}

int main(int argc, char **argv)
{
    static _Alignas(4096) int user[N];
    xuid_t uuid;
    xrtDeviceHandle device = xrtDeviceOpen(0);
    EXPECT(argc == 2 && device && xrtDeviceLoadXclbinFile(device, argv[1]) == 0);
    EXPECT(xrtDeviceGetXclbinUUID(device, uuid) == 0);
    xrtKernelHandle kernel = xrtPLKernelOpen(device, uuid, "vadd");
    EXPECT(kernel);

    xrtBufferHandle whole = xrtBOAlloc(device, 2 * BYTES, 0, xrtKernelArgGroupId(kernel, 0));
    xrtBufferHandle a = xrtBOSubAlloc(whole, BYTES, BYTES);
    xrtBufferHandle b = xrtBOAllocUserPtr(device, user, BYTES, 0, xrtKernelArgGroupId(kernel, 1));
    xrtBufferHandle c = xrtBOAlloc(device, BYTES, 0, xrtKernelArgGroupId(kernel, 2));
    EXPECT(whole && a && b && c);
    for (int i = 0; i < N; i++)
        user[i] = 3 * i;
    EXPECT(xrtBOWrite(a, user + 1, 8, 4) == 0);
    EXPECT(xrtBOSync(a, XCL_BO_SYNC_BO_TO_DEVICE, BYTES, 0) == 0);
    EXPECT(xrtBOSync(b, XCL_BO_SYNC_BO_TO_DEVICE, BYTES, 0) == 0);

    xrtRunHandle run = xrtKernelRun(kernel, a, b, c, N);
    EXPECT(run && xrtRunWait(run) == ERT_CMD_STATE_COMPLETED);
    EXPECT(xrtRunSetArg(run, 3, -7) == 0 && xrtRunSetArg(run, 0, b) == 0 && xrtRunStart(run) == 0);
    while (xrtRunState(run) != ERT_CMD_STATE_COMPLETED)
        xrtRunWaitFor(run, 1000);
    xrtRunWait(run);
    EXPECT(xrtRunSetCallback(run, ERT_CMD_STATE_COMPLETED, count_callback, NULL) == 0);
    int before = callbacks;
    EXPECT(xrtRunStart(run) == 0);
    while (callbacks == before)
        continue;

    EXPECT(xrtBOSync(c, XCL_BO_SYNC_BO_FROM_DEVICE, BYTES, 0) == 0);
    EXPECT(xrtBORead(c, user, 16, 0) == 0);
    EXPECT(xrtRunClose(run) == 0 && xrtKernelClose(kernel) == 0);
    EXPECT(xrtBOFree(a) == 0 && xrtBOFree(whole) == 0 && xrtBOFree(b) == 0 && xrtBOFree(c) == 0);
    EXPECT(xrtDeviceClose(device) == 0);
    puts("passed");
    return 0;
}
