// What real programs for the NPU do, and what goes wrong in them.
#include "session.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <xrt/detail/ert.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <random>
#include <thread>

namespace
{

xrt::bo filled(const session &s, int value, size_t bytes = BYTES)
{
    xrt::bo buffer = xrt::ext::bo(s.device, bytes);
    std::fill_n(buffer.map<int *>(), bytes / sizeof(int), value);
    buffer.sync(TO_DEVICE);
    return buffer;
}

int first_of(xrt::bo &buffer)
{
    buffer.sync(FROM_DEVICE);
    return buffer.map<int *>()[0];
}

// BYTES [reads] [edits] [clears]: the result of one kernel is flushed, and is the input of another.
void flushes_result(session &s, const words &arguments)
{
    auto has = [&](const char *word) {
        return std::count(arguments.begin(), arguments.end(), word);
    };
    size_t bytes = std::stoul(arguments.at(0));
    xrt::bo a = filled(s, 1, bytes), b = filled(s, 2, bytes), middle = filled(s, 0, bytes),
            out = filled(s, 0, bytes);
    complete(s.prepare("vadd", a, b, middle));
    if (has("reads"))
        middle.sync(FROM_DEVICE);
    if (has("edits"))
        middle.map<int *>()[100] = 77;
    if (has("clears"))
        std::memset(middle.map(), 0, bytes);
    middle.sync(TO_DEVICE);
    complete(s.prepare("vsub", middle, b, out));
    EXPECT(first_of(out) == (has("clears") ? -2 : 1));
}

// BYTES FRAMES FIRST: from that frame on, a word in the middle of the input changes with no sync.
void skips_sync(session &s, const words &arguments)
{
    size_t bytes = std::stoul(arguments.at(0));
    xrt::bo a = filled(s, 1, bytes), b = filled(s, 2), c = filled(s, 0);
    xrt::run run = s.prepare("vadd", a, b, c, N);
    for (int frame = 0; frame < std::stoi(arguments.at(1)); frame++) {
        if (frame >= std::stoi(arguments.at(2)))
            a.map<int *>()[N / 2] = 1000 + frame;
        complete(run);
        c.sync(FROM_DEVICE);
        std::printf("%d\n", c.map<int *>()[N / 2]);
    }
}

// BYTES FRAMES: each frame has a new input that cannot be compressed.
void noisy_inputs(session &s, const words &arguments)
{
    size_t bytes = std::stoul(arguments.at(0));
    xrt::bo a = filled(s, 1, bytes), b = filled(s, 0), c = filled(s, 0);
    xrt::run run = s.prepare("vadd", a, b, c, N);
    std::mt19937 noise(bytes);
    for (int frame = 0; frame < std::stoi(arguments.at(1)); frame++) {
        std::generate_n(a.map<uint32_t *>(), bytes / sizeof(uint32_t), std::ref(noise));
        a.sync(TO_DEVICE);
        complete(run);
        EXPECT(first_of(c) == a.map<int *>()[0]);
    }
}

void never_syncs_input(session &s, const words &)
{
    xrt::bo a = xrt::ext::bo(s.device, BYTES), c = filled(s, 0);
    a.map<int *>()[5] = 1;
    complete(s.prepare("vadd", a, a, c));
}

void never_reads(session &s, const words &)
{
    xrt::bo a = filled(s, 1), b = filled(s, 2), c = filled(s, 0);
    complete(s.prepare("vadd", a, b, c));
}

// The half of the input that the kernel does not read is filled while it runs.
void writes_ahead(session &s, const words &)
{
    xrt::bo a = filled(s, 1), b = filled(s, 2), c = filled(s, 0);
    xrt::run run = s.prepare("vadd", a, b, c, N / 2);
    run.start();
    a.map<int *>()[N / 2] = 5;
    run.wait2();
    a.sync(TO_DEVICE);
    complete(s.prepare("vadd", a, b, c, N));
    EXPECT(first_of(c) == 3);
}

// Some run always has the second input, which changes with no sync before frame 3.
void writes_in_flight(session &s, const words &)
{
    xrt::bo a = filled(s, 1), b = filled(s, 2);
    std::array c{filled(s, 0), filled(s, 0)};
    std::array runs{s.prepare("vadd", a, b, c[0], N), s.prepare("vadd", a, b, c[1], N)};
    runs[0].start();
    for (int frame = 1; frame < 6; frame++) {
        b.map<int *>()[5] = frame < 3 ? 2 : 77;
        runs.at(frame % 2).start();
        runs.at(1 - frame % 2).wait2();
    }
    runs[1].wait2();
}

// The first run is known to have finished, though nothing has waited for it.
void reuses_after_implied_wait(session &s, const words &)
{
    xrt::bo a = filled(s, 1), b = filled(s, 2), c = filled(s, 0), d = filled(s, 0);
    xrt::run first = s.prepare("vadd", a, a, c);
    first.start();
    complete(s.prepare("vadd", b, b, d));
    a.map<int *>()[0] = 5;
    a.sync(TO_DEVICE);
    first.wait2();
    complete(first);
    EXPECT(first_of(c) == 10);
}

// FRAMES RUNS: each list starts before the one before it is waited for.
void pipelined_lists(session &s, const words &arguments)
{
    int frames = std::stoi(arguments.at(0));
    std::array a{filled(s, 1), filled(s, 1)}, c{filled(s, 0), filled(s, 0)};
    xrt::bo b = filled(s, 2);
    std::array lists{xrt::runlist(s.context), xrt::runlist(s.context)};
    for (int i = 0; i < 2 * std::stoi(arguments.at(1)); i++)
        lists.at(i % 2).add(s.prepare("vadd", a.at(i % 2), b, c.at(i % 2), N));
    for (int frame = 0; frame <= frames; frame++) {
        if (frame < frames) {
            a.at(frame % 2).map<int *>()[0] = frame;
            a.at(frame % 2).sync(TO_DEVICE);
            lists.at(frame % 2).execute();
        }
        if (frame > 0) {
            lists.at(1 - frame % 2).wait();
            EXPECT(first_of(c.at(1 - frame % 2)) == frame + 1);
        }
    }
}

// The second frame replaces one of the first's two results while both are in flight.
void replaces_half_unseen(session &s, const words &)
{
    xrt::bo a = filled(s, 1), kept = filled(s, 0), replaced = filled(s, 0);
    xrt::runlist list(s.context);
    list.add(s.prepare("vadd", a, a, kept, N));
    list.add(s.prepare("vadd", a, a, replaced, N));
    xrt::run later = s.prepare("vadd", a, kept, replaced, N);
    list.execute();
    later.start();
    list.wait();
    later.wait2();
    EXPECT(first_of(kept) == 2 && first_of(replaced) == 3);
    complete(later);
}

// RUNS: tells what the list's wait throws, and the states in its runs' packets.
void list_states(session &s, const words &arguments)
{
    xrt::bo a = filled(s, 1), c = filled(s, 0);
    xrt::runlist list(s.context);
    std::vector<xrt::run> runs;
    for (int i = 0; i < std::stoi(arguments.at(0)); i++)
        list.add(runs.emplace_back(s.prepare("vadd", a, a, c)));
    list.execute();
    std::this_thread::sleep_for(100ms);
    c.sync(FROM_DEVICE);
    try {
        list.wait();
    } catch (const xrt::runlist::command_error &failure) {
        std::printf("thrown %d\n", failure.get_command_state());
    }
    for (const xrt::run &run : runs)
        std::printf("%d ", run.get_ert_packet()->state);
}

// BYTES: the kernel adds to `state` too, which nothing ever reads back.
void hidden_state(session &s, const words &arguments)
{
    xrt::bo a = filled(s, 1), state = filled(s, 5, std::stoul(arguments.at(0))), c = filled(s, 0);
    xrt::run run = s.prepare("tally", a, state, c);
    for (int frame = 1; frame <= 6; frame++) {
        complete(run);
        EXPECT(first_of(c) == 5 + frame);
    }
}

// sync|copy: one thread is halfway through replacing the first frame's result, held at a page that
// it may not touch, while another runs the second frame.
void refills_in_thread(session &s, const words &arguments)
{
    constexpr size_t half = 1 << 17;
    static std::atomic<bool> is_held, may_go_on;
    static char *middle;
    xrt::bo a = filled(s, 1), c = filled(s, 0, 2 * half), next = filled(s, 7, 2 * half);
    xrt::bo d = filled(s, 0);
    complete(s.prepare("vadd", a, a, c));
    bool copies = arguments.at(0) == "copy";
    if (!copies)
        std::memset(c.map(), 7, c.size());
    middle = c.map<char *>() + half;
    std::signal(SIGSEGV, [](int) {
        mprotect(middle, 1, PROT_READ | PROT_WRITE);
        for (is_held = true; !may_go_on;)
            sched_yield();
    });
    EXPECT(mprotect(middle, 1, PROT_NONE) == 0);
    std::thread refill([&] { copies ? c.copy(next) : c.sync(TO_DEVICE); });
    while (!is_held)
        std::this_thread::yield();
    complete(s.prepare("vadd", a, a, d));
    may_go_on = true;
    refill.join();
}

// WINDOW
void offset_addresses(session &s, const words &arguments)
{
    uint64_t window = std::stoull(arguments.at(0), nullptr, 0);
    xrt::bo a = filled(s, 1), b = filled(s, 2, 3 * BYTES), c = filled(s, 0);
    // Any of the process's memory may lie at such an address.
    void *decoy = reinterpret_cast<void *>(a.address() + window);
    (void)mmap(decoy, BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    finish(s.prepare("vadd", a.address() + window, b.address() + window + 64, c.address() + window,
                     N));
    std::printf("%d\n", first_of(c));
}

// Every 16-bit number stands beside its neighbour, and beside a zero.
void counting_data(session &s, const words &)
{
    const int count = 1 << 16;
    xrt::bo a = filled(s, 0, 3 * sizeof(int) * count), c = filled(s, 0);
    xrt::run run = s.prepare("vadd", a.address(), a.address(), c.address(), N);
    for (int i = 0; i < count; i++)
        a.map<int *>()[i] = a.map<int *>()[count + 2 * i] = i;
    a.sync(TO_DEVICE);
    complete(run);
}

// WINDOW [OFFSET]: for a device whose kernel follows the addresses in its first argument.
void address_table(session &s, const words &arguments)
{
    uint64_t window = std::stoull(arguments.at(0), nullptr, 0);
    uint64_t offset = arguments.size() > 1 ? std::stoul(arguments[1]) : 64;
    xrt::bo table = filled(s, 0), b = filled(s, 2), c = filled(s, 0);
    std::array inputs{filled(s, 10, 2 * BYTES), filled(s, 20, 2 * BYTES)};
    for (int frame = 0; frame < 4; frame++) {
        const uint64_t entries[] = {inputs.at(frame % 2).address() + window + offset,
                                    c.address() + window};
        std::memcpy(table.map<char *>() + 4, entries, sizeof entries);
        table.sync(TO_DEVICE);
        complete(s.prepare("vadd", table, b, b, N));
        std::printf("%d\n", first_of(c));
    }
}

// freed|host|object: what the result's argument is given.
void stale_argument(session &s, const words &arguments)
{
    xrt::bo a = filled(s, 1), c = filled(s, 0);
    complete(s.prepare("vadd", a.address(), a, c));
    xrt::ext::bo subclass(s.device, BYTES);
    uint64_t freed = filled(s, 0).address();
    xrt::run run = s.prepare("vadd", a, a);
    if (arguments.at(0) == "object")
        run.set_arg(2, subclass);
    else
        s.set(run, 2, arguments[0] == "freed" ? freed : reinterpret_cast<uintptr_t>(c.map()));
    finish(run);
}

void nested_sub_buffer(session &s, const words &)
{
    xrt::bo root = filled(s, 7, 4 * BYTES), c = filled(s, 0);
    xrt::bo outer(root, 2 * BYTES, 2 * BYTES), inner(outer, BYTES, BYTES);
    std::fill_n(inner.map<int *>(), N, 40);
    inner.sync(TO_DEVICE);
    complete(s.prepare("vadd", inner, inner, c, N));
    std::printf("%d\n", first_of(c));
}

// GROUP, or -1 for the kernel's.
void in_group(session &s, const words &arguments)
{
    int group = std::stoi(arguments.at(0));
    xrt::bo a(s.device, BYTES, xrt::bo::flags::host_only,
              group < 0 ? s.kernel("vadd").group_id(0) : group),
        c = filled(s, 0);
    complete(s.prepare("vadd", a, a, c));
}

// Plays the part of a cache line that lands after the first sync.
void late_line(session &s, const words &)
{
    xrt::bo a = filled(s, 1), c = filled(s, 0);
    xrt::run run = s.prepare("vadd", a, a, c);
    complete(run);
    for (int value : {0, 2}) {
        std::fill_n(c.map<int *>() + N - 16, 16, value);
        c.sync(FROM_DEVICE);
    }
}

void many_contexts(session &s, const words &)
{
    std::vector<xrt::hw_context> contexts;
    for (int dropped = 0; dropped < 3; dropped++)
        contexts.assign(1, xrt::hw_context(s.device, s.context.get_xclbin_uuid()));
    for (int i = 0; i < 100; i++)
        contexts.emplace_back(s.device, s.context.get_xclbin_uuid());
}

// Each large buffer dies before the next is made, among many living objects.
void short_lives(session &s, const words &)
{
    xrt::bo a = filled(s, 1), c = filled(s, 0), arena = filled(s, 0, 1 << 20);
    std::vector<xrt::bo> views(20000);
    for (size_t i = 0; i < views.size(); i++)
        views[i] = xrt::bo(arena, 32, 32 * i);
    for (int frame = 0; frame < 4; frame++) {
        xrt::bo code(s.device, 1 << 20, xrt::bo::flags::cacheable, 0), part(code, 64, 64);
        complete(s.prepare("vadd", a, a, c));
    }
}

// The kernel of other.xclbin has the same name as that of k.xclbin.
void two_images(session &s, const words &)
{
    xrt::hw_context other(s.device,
                          s.device.register_xclbin(xrt::xclbin(std::string("other.xclbin"))));
    xrt::bo a = filled(s, 3), c = filled(s, 0);
    for (int round = 0; round < 2; round++) {
        complete(s.prepare("vadd", a, a, c));
        EXPECT(xrt::kernel(other, "vadd")(a, a, c).wait() == ERT_CMD_STATE_COMPLETED);
    }
}

// STREAMS: the kernel adds its instructions, their count and its input.
void instruction_streams(session &s, const words &arguments)
{
    std::vector<xrt::bo> streams(std::stoi(arguments.at(0)));
    for (size_t i = 0; i < streams.size(); i++)
        streams[i] = filled(s, 100 * static_cast<int>(i + 1), 256);
    xrt::bo a = filled(s, 1, 256), c = filled(s, 0, 256);
    for (size_t frame = 0; frame < 4; frame++) {
        complete(s.prepare("MLIR_AIE", streams[frame % streams.size()], a, c, 64));
        std::printf("%d\n", first_of(c));
    }
}

void through_dlsym(session &s, const words &)
{
    void *library = dlopen("libxrt_coreutil.so.2", RTLD_NOW | RTLD_NOLOAD);
    auto start = reinterpret_cast<void (*)(xrt::run *)>(dlsym(library, "_ZN3xrt3run5startEv"));
    xrt::bo a = filled(s, 1), c = filled(s, 0);
    xrt::run run = s.prepare("vadd", a, a, c);
    start(&run);
    run.wait2();
    EXPECT(first_of(c) == 2);
}

} // namespace

int main(int argc, char **argv)
{
    const cases all = {
        {"flushes_result", flushes_result},
        {"skips_sync", skips_sync},
        {"noisy_inputs", noisy_inputs},
        {"never_syncs_input", never_syncs_input},
        {"never_reads", never_reads},
        {"writes_ahead", writes_ahead},
        {"writes_in_flight", writes_in_flight},
        {"counting_data", counting_data},
        {"reuses_after_implied_wait", reuses_after_implied_wait},
        {"pipelined_lists", pipelined_lists},
        {"replaces_half_unseen", replaces_half_unseen},
        {"list_states", list_states},
        {"hidden_state", hidden_state},
        {"refills_in_thread", refills_in_thread},
        {"offset_addresses", offset_addresses},
        {"address_table", address_table},
        {"stale_argument", stale_argument},
        {"nested_sub_buffer", nested_sub_buffer},
        {"in_group", in_group},
        {"late_line", late_line},
        {"many_contexts", many_contexts},
        {"short_lives", short_lives},
        {"two_images", two_images},
        {"instruction_streams", instruction_streams},
        {"through_dlsym", through_dlsym},
    };
    return run_case(all, argc, argv);
}
