// The ways of using XRT that a recorder can get wrong. Each case checks its own results, so a
// recorder that disturbs it makes it fail.
#include "session.h"

#include <sys/wait.h>
#include <unistd.h>
#include <xrt/experimental/xrt_ini.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <future>
#include <iterator>
#include <sstream>
#include <thread>

namespace
{

constexpr int FRAMES = 3;

// c = a + b, where each frame has a new `a`.
struct adder {
    xrt::bo a, b, c;
    xrt::run run;

    explicit adder(const session &s)
        : a(s.ramp(0)), b(s.ramp(100)), c(xrt::ext::bo(s.device, BYTES)),
          run(s.prepare("vadd", a, b, c, N))
    {
    }

    void write(int step)
    {
        for (int i = 0; i < N; i++)
            a.map<int *>()[i] = step * i;
    }

    void upload(int step)
    {
        write(step);
        a.sync(TO_DEVICE);
    }

    void run_frames(int count = FRAMES)
    {
        for (int frame = 1; frame <= count; frame++) {
            upload(frame);
            run.start();
            run.wait2();
        }
    }
};

// [FRAMES]; only the last frame's result is read.
void plain(session &s, const words &arguments)
{
    int frames = arguments.empty() ? FRAMES : std::stoi(arguments[0]);
    adder work(s);
    work.run_frames(frames);
    EXPECT(holds_ramp(work.c, 100 + frames));
}

void each_read(session &s, const words &)
{
    adder work(s);
    for (int frame = 1; frame <= FRAMES; frame++) {
        work.upload(frame);
        complete(work.run);
        EXPECT(holds_ramp(work.c, 100 + frame));
    }
}

void list(session &s, const words &)
{
    adder work(s);
    xrt::bo twice = xrt::ext::bo(s.device, BYTES);
    xrt::runlist runs(s.context);
    runs.add(work.run);
    runs.add(s.prepare("vadd", work.c, work.b, twice, N));
    for (int frame = 1; frame <= FRAMES; frame++) {
        work.upload(frame);
        runs.execute();
        runs.wait();
    }
    EXPECT(holds_ramp(work.c, 100 + FRAMES) && holds_ramp(twice, 200 + FRAMES));
}

void changing_list(session &s, const words &)
{
    adder work(s);
    xrt::runlist runs(s.context);
    runs.execute();
    runs.wait();
    runs.add(work.run);
    runs.execute();
    while (!runs.poll())
        std::this_thread::yield();
    runs.reset();
    runs.add(s.prepare("vadd", work.c, work.b, work.c, N));
    runs.execute();
    while (runs.state() != ERT_CMD_STATE_COMPLETED)
        std::this_thread::yield();
    EXPECT(holds_ramp(work.c, 200));
}

void threads(session &s, const words &)
{
    auto other = std::async(std::launch::async, plain, std::ref(s), words{});
    plain(s, {});
    other.get();
}

void no_sync(session &s, const words &)
{
    adder work(s);
    for (int frame = 1; frame <= FRAMES; frame++) {
        work.write(frame);
        complete(work.run);
    }
    EXPECT(holds_ramp(work.c, 100));
}

void rebinding(session &s, const words &)
{
    adder work(s);
    xrt::bo other = xrt::ext::bo(s.device, BYTES);
    for (int frame = 1; frame <= FRAMES; frame++) {
        work.upload(frame);
        s.set(work.run, 2, frame % 2 ? work.c : other);
        complete(work.run);
    }
    EXPECT(holds_ramp(work.c, 103) && holds_ramp(other, 102));
}

void changing_scalar(session &s, const words &)
{
    adder work(s);
    for (int frame = 1; frame <= FRAMES; frame++) {
        work.upload(frame);
        s.set(work.run, 3, 10 * frame);
        complete(work.run);
    }
    EXPECT(holds_ramp(work.c, 103, 30));
}

void foreign_wait(session &s, const words &)
{
    adder work(s);
    for (int frame = 1; frame <= FRAMES; frame++) {
        work.upload(frame);
        work.run.start();
        std::async(std::launch::async, [&] { work.run.wait2(); }).get();
    }
    EXPECT(holds_ramp(work.c, 103));
}

// SIGNAL [FRAMES]
void dies(session &s, const words &arguments)
{
    adder work(s);
    work.run_frames(arguments.size() > 1 ? std::stoi(arguments[1]) : FRAMES);
    raise(std::stoi(arguments.at(0)));
}

// Tells of each frame that has returned, until it is killed.
void endless(session &s, const words &)
{
    adder work(s);
    for (int frame = 1;; frame++) {
        work.upload(frame);
        complete(work.run);
        dprintf(STDOUT_FILENO, "%d\n", frame);
    }
}

// PROGRAM [ARG...]
void then_exec(session &s, const words &arguments)
{
    plain(s, {});
    std::vector<char *> list;
    for (const std::string &argument : arguments)
        list.push_back(const_cast<char *>(argument.c_str()));
    list.push_back(nullptr);
    execv(list[0], list.data());
}

void forks(session &s, const words &)
{
    adder work(s);
    work.run_frames();
    for (bool runs_handlers : {true, false}) {
        pid_t child = fork();
        if (child == 0)
            (runs_handlers ? quick_exit : _exit)(0);
        EXPECT(waitpid(child, nullptr, 0) == child);
    }
    work.run_frames();
    EXPECT(holds_ramp(work.c, 103));
}

void every_wait(session &s, const words &)
{
    adder work(s);
    const std::function<void()> waits[] = {
        [&] { work.run.wait(); },
        [&] { work.run.wait2(); },
        [&] { EXPECT(work.run.wait2(60s) == std::cv_status::no_timeout); },
        [&] {
            while (work.run.state() != ERT_CMD_STATE_COMPLETED)
                std::this_thread::yield();
        },
    };
    int frame = 0;
    for (const auto &wait : waits) {
        work.upload(++frame);
        work.run.start();
        wait();
        EXPECT(holds_ramp(work.c, 100 + frame));
    }
}

// For WEFT_DEVICE_FAULT=slow:MS.
void impatient(session &s, const words &)
{
    adder work(s);
    work.run.start();
    EXPECT(work.run.wait2(1ms) == std::cv_status::timeout);
    EXPECT(work.run.wait(1ms) == ERT_CMD_STATE_TIMEOUT);
    try {
        work.run.start();
        EXPECT(!"a second start throws");
    } catch (const std::runtime_error &refusal) {
        EXPECT(std::strstr(refusal.what(), "can't launch"));
    }
    work.run.wait2();
    EXPECT(holds_ramp(work.c, 100));
}

// Reads the first run's result once the second, which follows it on the same context, has finished.
void implied_wait(session &s, const words &)
{
    adder first(s), second(s);
    first.upload(7);
    first.run.start();
    complete(second.run);
    EXPECT(holds_ramp(first.c, 107));
    first.run.wait2();
}

// For WEFT_DEVICE_FAULT=slow:MS.
void reads_early(session &s, const words &)
{
    adder work(s);
    work.run.start();
    EXPECT(holds_ramp(work.c, 0));
    work.run.wait2();
}

// For WEFT_DEVICE_FAULT=slow:MS.
void uploads_early(session &s, const words &)
{
    adder work(s);
    work.run.start();
    work.upload(5);
    work.run.wait2();
    complete(work.run);
    EXPECT(holds_ramp(work.c, 105));
}

void stays_on_device(session &s, const words &)
{
    xrt::bo one = s.ramp(1), sum = s.ramp(0);
    for (int frame = 0; frame < 5; frame++) {
        xrt::bo next = xrt::ext::bo(s.device, BYTES);
        complete(s.prepare("vadd", sum, one, next, N));
        sum = next;
    }
    EXPECT(holds_ramp(sum, 5));
}

void write_and_read_calls(session &s, const words &)
{
    adder work(s);
    int values[] = {11, 22, 33};
    work.a.write(values, sizeof values, 8 * sizeof(int));
    work.a.sync(TO_DEVICE, sizeof values, 8 * sizeof(int));
    complete(work.run);
    work.c.sync(FROM_DEVICE, sizeof values, 8 * sizeof(int));
    work.c.read(values, sizeof values, 8 * sizeof(int));
    EXPECT(values[0] == 811 && values[2] == 1033);
}

void by_address(session &s, const words &)
{
    xrt::bo a = s.ramp(1), c = s.ramp(0);
    complete(s.prepare("vadd", a.address() + 40, a.address(), c, 4));
    c.sync(FROM_DEVICE);
    EXPECT(c.map<int *>()[3] == 16);
}

void configured(session &s, const words &)
{
    xrt::hw_context::cfg_param_type quality = {{"gops", 100}, {"priority", 384}};
    s.context = s.flow == "elf" ? xrt::hw_context(s.device, xrt::elf(std::string("k.elf")), quality,
                                                  xrt::hw_context::access_mode::shared)
                                : xrt::hw_context(s.device, s.context.get_xclbin_uuid(), quality);
    plain(s, {});
}

void every_elf_source(session &s, const words &)
{
    std::ifstream file("k.elf", std::ios::binary);
    std::string bytes{std::istreambuf_iterator<char>(file), {}};
    std::istringstream stream(bytes);
    for (const xrt::elf &elf : {xrt::elf(stream), xrt::elf(bytes.data(), bytes.size()),
                                xrt::elf(std::string_view(bytes))}) {
        s.context = xrt::hw_context(s.device, xrt::hw_context::cfg_param_type{},
                                    xrt::hw_context::access_mode::shared);
        s.context.add_config(elf);
        plain(s, {"1"});
    }
    std::printf("stream at %ld, state %d\n", static_cast<long>(stream.tellg()), stream.rdstate());
}

void failing_calls(session &s, const words &)
{
    try {
        s.kernel("absent");
    } catch (const std::exception &failure) {
        std::printf("%s: %s\n", typeid(failure).name(), failure.what());
    }
    xrt::bo zeros = s.ramp(0);
    xrt::run ratio = s.prepare("ratio", zeros, zeros, zeros, N);
    ratio.start();
    try {
        ratio.wait2();
    } catch (const xrt::run::command_error &failure) {
        std::printf("%s: %d\n", typeid(failure).name(), failure.get_command_state());
    }
    plain(s, {});
}

void unreplayable_call(session &s, const words &)
{
    xrt::ini::set("Runtime.some_setting", "1");
    plain(s, {});
}

void no_frames(session &s, const words &)
{
    s.ramp(1);
}

// MIB FRAMES: four bytes of a large buffer change, and all of it is synced.
void large_buffer(session &s, const words &arguments)
{
    xrt::bo a = xrt::ext::bo(s.device, std::stoul(arguments.at(0)) << 20), b = s.ramp(1),
            c = s.ramp(0);
    auto *values = a.map<uint64_t *>();
    for (uint64_t i = 0, noise = 1; i < a.size() / sizeof *values; i++)
        values[i] = noise = noise * 6364136223846793005 + 1442695040888963407;
    xrt::run run = s.prepare("vadd", a, b, c, N);
    for (int frame = 0; frame < std::stoi(arguments.at(1)); frame++) {
        a.map<int *>()[1] = frame;
        a.sync(TO_DEVICE);
        complete(run);
        c.sync(FROM_DEVICE);
        EXPECT(c.map<int *>()[1] == frame + 1);
    }
}

// FRAMES: sum += a, where only the last sum is read.
void accumulates(session &s, const words &arguments)
{
    int frames = std::stoi(arguments.at(0));
    xrt::bo one = s.ramp(1), sum = xrt::ext::bo(s.device, BYTES);
    xrt::run run = s.prepare("vadd", one, sum, sum, N);
    for (int frame = 0; frame < frames; frame++)
        complete(run);
    EXPECT(holds_ramp(sum, frames));
}

// Tells what comes of calls that make no sense.
void senseless_starts(session &s, const words &)
{
    xrt::run unset(s.kernel("vadd"));
    xrt::runlist empty(s.context);
    const std::function<void()> calls[] = {
        [&] { unset.start(); },    [&] { std::printf("state %d\n", unset.wait()); },
        [&] { empty.execute(); },  [&] { empty.wait(); },
        [&] { empty.add(unset); }, [&] { unset.start(); },
    };
    for (const auto &call : calls) {
        try {
            call();
        } catch (const std::exception &failure) {
            std::printf("%s: %s\n", typeid(failure).name(), failure.what());
        }
    }
    plain(s, {});
}

// FRAMES RUNS THREADS: each thread has a list of runs that each add one element.
void at_scale(session &s, const words &arguments)
{
    auto perform = [&] {
        adder work(s);
        xrt::runlist runs(s.context);
        int count = std::stoi(arguments.at(1)), frames = std::stoi(arguments.at(0));
        for (int i = 0; count > 1 && i < count; i++)
            runs.add(s.prepare("vadd", work.a, work.b, work.c, 1));
        s.set(work.run, 3, 1);
        for (int frame = 1; frame <= frames; frame++) {
            work.a.map<int *>()[0] = frame;
            work.a.sync(TO_DEVICE, sizeof(int), 0);
            count > 1 ? runs.execute() : work.run.start();
            count > 1 ? runs.wait() : work.run.wait2();
            work.c.sync(FROM_DEVICE, sizeof(int), 0);
            EXPECT(work.c.map<int *>()[0] == frame);
        }
    };
    std::vector<std::future<void>> threads(std::stoul(arguments.at(2)));
    for (auto &thread : threads)
        thread = std::async(std::launch::async, perform);
    for (auto &thread : threads)
        thread.get();
}

// FILE: tells the CPU time to upload its bytes and use them, once and then again.
void uploads_file(session &s, const words &arguments)
{
    std::ifstream file(arguments.at(0), std::ios::binary | std::ios::ate);
    xrt::bo a = s.ramp(0, file.tellg()), b = s.ramp(1), c = s.ramp(0);
    xrt::run run = s.prepare("vadd", a, b, c, 1);
    complete(run);
    file.seekg(0).read(a.map<char *>(), static_cast<long>(a.size()));
    for (int round = 0; round < 2; round++) {
        std::clock_t start = std::clock();
        a.sync(TO_DEVICE);
        complete(run);
        std::printf("%f\n", static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    }
}

} // namespace

int main(int argc, char **argv)
{
    const cases all = {
        {"plain", plain},
        {"each_read", each_read},
        {"list", list},
        {"changing_list", changing_list},
        {"threads", threads},
        {"no_sync", no_sync},
        {"rebinding", rebinding},
        {"changing_scalar", changing_scalar},
        {"foreign_wait", foreign_wait},
        {"dies", dies},
        {"endless", endless},
        {"then_exec", then_exec},
        {"forks", forks},
        {"every_wait", every_wait},
        {"impatient", impatient},
        {"implied_wait", implied_wait},
        {"reads_early", reads_early},
        {"uploads_early", uploads_early},
        {"stays_on_device", stays_on_device},
        {"write_and_read_calls", write_and_read_calls},
        {"by_address", by_address},
        {"configured", configured},
        {"every_elf_source", every_elf_source},
        {"failing_calls", failing_calls},
        {"unreplayable_call", unreplayable_call},
        {"no_frames", no_frames},
        {"large_buffer", large_buffer},
        {"accumulates", accumulates},
        {"senseless_starts", senseless_starts},
        {"at_scale", at_scale},
        {"uploads_file", uploads_file},
    };
    return run_case(all, argc, argv);
}
