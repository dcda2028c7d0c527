"""usage: gem5.opt system.py PROGRAM [--memory fixed|ddr4|lpddr2] [--cache] ...

A RISC-V core, a memory, and the fabric, which interrupts through the PLIC."""

import argparse
import sys

import m5
from m5 import objects
from m5.params import NULL

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("program")
parser.add_argument("--memory", choices=["fixed", "ddr4", "lpddr2"], default="ddr4")
parser.add_argument("--latency", type=int, default=10, help="of the fixed memory, in cycles")
parser.add_argument("--cache", action="store_true", help="between the fabric and the memory")
parser.add_argument("--settings", default="", help="the fabric's")
parser.add_argument("--bus-log", default="")
options = parser.parse_args()


def clock(rate):
    return objects.SrcClockDomain(clock=rate, voltage_domain=objects.VoltageDomain())


system = objects.System(clk_domain=clock("1GHz"), mem_mode="timing")
system.mem_ranges = [objects.AddrRange(0x80000000, size="16MiB")]
system.workload = objects.RiscvBareMetal(bootloader=options.program)
# On so fast a bus, requests that meet are still answered within one of the fabric's cycles.
system.bus_clock = clock("200GHz" if options.memory == "fixed" else "2GHz")
system.bus = objects.SystemXBar(clk_domain=system.bus_clock)
system.system_port = system.bus.cpu_side_ports

if options.memory == "fixed":
    system.memory = objects.SimpleMemory(
        range=system.mem_ranges[0], latency=f"{options.latency - 0.5}ns", bandwidth="1000TB/s"
    )
else:
    kind = objects.DDR4_2400_16x4 if options.memory == "ddr4" else objects.LPDDR2_S4_1066_1x32
    system.memory = objects.MemCtrl(dram=kind(range=system.mem_ranges[0]))
system.memory.port = system.bus.mem_side_ports

system.cpu = objects.RiscvTimingSimpleCPU()
system.cpu.icache_port = system.bus.cpu_side_ports
system.cpu.dcache_port = system.bus.cpu_side_ports
system.cpu.createInterruptController()
system.cpu.createThreads()
system.cpu.mmu.pma_checker = objects.PMAChecker(uncacheable=[objects.AddrRange(0, 0x80000000)])

system.platform = objects.HiFiveBase(
    clint=objects.Clint(pio_addr=0x2000000, num_threads=1),
    plic=objects.Plic(pio_addr=0xC000000, n_src=2, hart_config="M"),
)
system.platform.clint.pio = system.bus.mem_side_ports
system.platform.plic.pio = system.bus.mem_side_ports

system.fabric = objects.WeftFabric(
    clk_domain=system.bus_clock,
    settings=options.settings,
    bus_log=options.bus_log,
    platform=system.platform,
    interrupt_id=1,
)
system.fabric.pio = system.bus.mem_side_ports
if options.cache:
    system.cache = objects.Cache(
        size="16KiB",
        assoc=4,
        tag_latency=1,
        data_latency=1,
        response_latency=1,
        mshrs=8,
        tgts_per_mshr=16,
    )
    system.bus.snoop_filter = NULL  # it expects the core to have a cache too
    system.fabric.dma = system.cache.cpu_side
    system.cache.mem_side = system.bus.cpu_side_ports
else:
    system.fabric.dma = system.bus.cpu_side_ports

root = objects.Root(full_system=True, system=system)
m5.instantiate()
ending = m5.simulate(10**11)
print(f"{ending.getCause()} at tick {m5.curTick()}, with code {ending.getCode()}")
sys.exit(ending.getCode() if "m5_fail" in ending.getCause() else 1)
