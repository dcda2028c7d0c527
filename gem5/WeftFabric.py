from m5.objects.Device import DmaDevice
from m5.params import NULL, Param


class WeftFabric(DmaDevice):
    """A dataflow fabric that records its cycles. The object's clock is that of its ports."""

    type = "WeftFabric"
    cxx_header = "weft_fabric.hh"
    cxx_class = "gem5::WeftFabric"

    pio_addr = Param.Addr(0x10010000, "Where its 4 KiB of registers start")
    pio_latency = Param.Latency("10ns", "Of an access to a register")
    period = Param.Latency("1ns", "Of the fabric's clock")
    settings = Param.String("", "Words such as memory.outstanding=32, as for weft sim --set")
    recording = Param.String("fabric.weft", "Relative to the output folder")
    bus_log = Param.String("", "If set, a log of all that crosses its ports")
    platform = Param.Platform(NULL, "Takes its interrupt")
    interrupt_id = Param.Int(0, "Its line at the platform's controller")
