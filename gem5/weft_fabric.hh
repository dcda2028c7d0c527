// Joins gem5's ports, events and statistics to the device model of weft/fabric.h.
#pragma once

#include "base/statistics.hh"
#include "dev/dma_device.hh"
#include "params/WeftFabric.hh"

#include <memory>
#include <vector>

struct weft_fabric;

namespace gem5
{

class WeftFabric : public DmaDevice
{
public:
    PARAMS(WeftFabric);
    explicit WeftFabric(const Params &params);

    AddrRangeList getAddrRanges() const override;
    Tick read(PacketPtr packet) override;
    Tick write(PacketPtr packet) override;
    void serialize(CheckpointOut &checkpoint) const override;

private:
    void request(uint64_t tag, Addr address, uint32_t size, const void *data);
    void interrupt(bool level);
    void keepClockRunning();

    weft_fabric *model;
    EventFunctionWrapper clockEvent;
    std::vector<std::unique_ptr<statistics::Value>> totals;
};

} // namespace gem5
