#include "weft_fabric.hh"

#include "base/output.hh"
#include "dev/platform.hh"
#include "mem/packet_access.hh"
#include "sim/core.hh"

#include <weft/fabric.h>

namespace gem5
{

WeftFabric::WeftFabric(const Params &params)
    : DmaDevice(params), clockEvent(
                             [this] {
                                 weft_fabric_clock(model, curTick());
                                 keepClockRunning();
                             },
                             name() + ".clock")
{
    std::string recording = simout.resolve(params.recording);
    std::string log = params.bus_log.empty() ? "" : simout.resolve(params.bus_log);
    weft_fabric_setup setup = {recording.c_str(), params.settings.c_str(), log.c_str(),
                               params.period};
    weft_fabric_host host = {
        this,
        [](void *self, uint64_t tag, uint64_t address, uint32_t size, const void *data) {
            static_cast<WeftFabric *>(self)->request(tag, address, size, data);
        },
        [](void *self, int level) { static_cast<WeftFabric *>(self)->interrupt(level); },
        [](void *, const char *message) { warn("weft: %s", message); }};
    model = weft_fabric_new(&setup, &host);
    fatal_if(!model, "%s cannot be made", name());

    for (unsigned i = 0; weft_fabric_total_at(model, i).name; i++) {
        weft_fabric_total total = weft_fabric_total_at(model, i);
        totals.push_back(std::make_unique<statistics::Value>(
            this, total.name, statistics::units::Count::get(), total.description));
        totals.back()->functor([this, i] { return weft_fabric_total_at(model, i).value; });
    }
    // gem5 dumps its statistics after its own exit callbacks.
    on_exit([](int, void *device) { weft_fabric_free(static_cast<weft_fabric *>(device)); }, model);
}

AddrRangeList WeftFabric::getAddrRanges() const
{
    return {RangeSize(params().pio_addr, WEFT_FABRIC_SIZE)};
}

Tick WeftFabric::read(PacketPtr packet)
{
    packet->setUintX(weft_fabric_read(model, curTick(), packet->getAddr() - params().pio_addr,
                                      packet->getSize()),
                     ByteOrder::little);
    packet->makeResponse();
    return params().pio_latency;
}

Tick WeftFabric::write(PacketPtr packet)
{
    weft_fabric_write(model, curTick(), packet->getAddr() - params().pio_addr, packet->getSize(),
                      packet->getUintX(ByteOrder::little));
    keepClockRunning();
    packet->makeResponse();
    return params().pio_latency;
}

void WeftFabric::serialize(CheckpointOut &) const
{
    warn("%s keeps nothing in a checkpoint; load its image again after restoring", name());
}

void WeftFabric::keepClockRunning()
{
    Tick period = params().period;
    if (weft_fabric_is_running(model) && !clockEvent.scheduled())
        schedule(clockEvent, (curTick() / period + 1) * period);
}

void WeftFabric::request(uint64_t tag, Addr address, uint32_t size, const void *data)
{
    auto bytes = std::make_shared<std::vector<uint8_t>>(size);
    uint32_t answered = data ? 0 : size;
    auto *done = new EventFunctionWrapper(
        [this, tag, bytes, answered] {
            weft_fabric_answer(model, curTick(), tag, bytes->data(), answered);
        },
        name() + ".answer", true);
    if (data)
        dmaWrite(address, size, done, static_cast<uint8_t *>(memcpy(bytes->data(), data, size)));
    else
        dmaRead(address, size, done, bytes->data());
}

void WeftFabric::interrupt(bool level)
{
    if (params().platform && level)
        params().platform->postPciInt(params().interrupt_id);
    else if (params().platform)
        params().platform->clearPciInt(params().interrupt_id);
}

} // namespace gem5
