"""Adds vectors through pyxrt, with the vadd of k.xclbin."""

import struct

import pyxrt

TO_DEVICE = pyxrt.xclBOSyncDirection.XCL_BO_SYNC_BO_TO_DEVICE
FROM_DEVICE = pyxrt.xclBOSyncDirection.XCL_BO_SYNC_BO_FROM_DEVICE

device = pyxrt.device(0)
xclbin = pyxrt.xclbin("k.xclbin")
device.register_xclbin(xclbin)
context = pyxrt.hw_context(device, xclbin.get_uuid())
vadd = pyxrt.kernel(context, "vadd")
a, b, c = (pyxrt.bo(device, 16, pyxrt.bo.host_only, vadd.group_id(i)) for i in range(3))
b.map()[:16] = struct.pack("4i", 10, 20, 30, 40)
b.sync(TO_DEVICE)
for frame in range(3):
    a.map()[:16] = struct.pack("4i", *[frame] * 4)
    a.sync(TO_DEVICE)
    vadd(a, b, c, 4).wait()
    c.sync(FROM_DEVICE)
    print(*struct.unpack("4i", bytes(c.map())[:16]))
