// Exercises the software device through XRT's API.
#include "session.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <future>
#include <random>

namespace
{

// KERNEL ARG...: a number is a scalar; any other is a file, which gets the buffer's new contents.
void call(session &s, const words &arguments)
{
    xrt::run run = s.prepare(arguments.at(0));
    std::map<std::string, xrt::bo> buffers;
    for (int i = 0; i + 1 < static_cast<int>(arguments.size()); i++) {
        const std::string &word = arguments[i + 1];
        if (std::isdigit(word[0])) {
            s.set(run, i, std::stoull(word));
            continue;
        }
        std::ifstream file(word, std::ios::binary | std::ios::ate);
        std::streamsize size = file.tellg();
        xrt::bo &buffer = buffers[word] = xrt::ext::bo(s.device, size);
        file.seekg(0).read(buffer.map<char *>(), size);
        buffer.sync(TO_DEVICE);
        s.set(run, i, buffer);
    }
    run.start();
    run.wait2();
    for (auto &[path, buffer] : buffers) {
        buffer.sync(FROM_DEVICE);
        std::ofstream(path, std::ios::binary)
            .write(buffer.map<char *>(), static_cast<std::streamsize>(buffer.size()));
    }
}

bool has_one_memory()
{
    const char *model = std::getenv("WEFT_DEVICE_MEMORY");
    return model && std::strcmp(model, "shared") == 0;
}

void memories_are_separate(session &s, const words &)
{
    xrt::bo a = s.ramp(1), b = s.ramp(2), c = s.ramp(0);
    int *in = a.map<int *>(), *out = c.map<int *>();
    in[10] = in[20] = 1000;
    a.sync(TO_DEVICE, sizeof(int), 20 * sizeof(int));
    complete(s.prepare("vadd", a, b, c));
    EXPECT(out[10] == 0);
    c.sync(FROM_DEVICE, 21 * sizeof(int), 0);
    EXPECT(out[10] == 30 && out[20] == 1040 && out[21] == 0);
}

void counts_belong_to_their_run(session &s, const words &)
{
    xrt::bo a = s.ramp(1), b = s.ramp(2);
    for (int starts = 1; starts <= 3; starts++) {
        {
            xrt::run counted = s.prepare("vadd", a, b, a, 0);
            complete(counted);
            s.set(counted, 3, 7);
            for (int i = 0; i < starts; i++) {
                xrt::bo c = s.ramp(0);
                s.set(counted, 2, c);
                complete(counted);
                EXPECT(holds_ramp(c, 3, 7));
            }
        }
        xrt::bo c = s.ramp(0);
        complete(s.prepare("vadd", a, b, c));
        EXPECT(holds_ramp(c, 3));
    }
}

void user_memory(session &s, const words &)
{
    alignas(4096) static int memory[N];
    std::fill_n(memory, N, -1);
    xrt::bo c = xrt::ext::bo(s.device, memory, 100 * sizeof(int));
    xrt::bo a = s.ramp(1), d = s.ramp(0);
    complete(s.prepare("vadd", a, a, c));
    EXPECT(memory[5] == -1 && holds_ramp(c, 2) && memory[100] == -1);
    complete(s.prepare("vadd", c, a, d));
    EXPECT(holds_ramp(d, 3, 100));
}

void aliased_memory(session &s, const words &)
{
    xrt::bo whole = s.ramp(0, 2 * BYTES), a = s.ramp(1);
    xrt::bo alias = xrt::ext::bo(s.device, whole.map<int *>() + N, BYTES);
    complete(s.prepare("vadd", a, a, alias));
    whole.sync(FROM_DEVICE);
    EXPECT(whole.map<int *>()[N + 9] == 18 && whole.map<int *>()[9] == 0);
}

void sub_buffers_and_copies(session &s, const words &)
{
    xrt::bo whole = s.ramp(1, 3 * BYTES), copy = s.ramp(0);
    xrt::bo first(whole, BYTES, 0), second(whole, BYTES, BYTES);
    complete(s.prepare("vadd", first, first, second, N));
    copy.copy(second);
    if (!has_one_memory())
        std::memset(copy.map(), 0, BYTES);
    EXPECT(holds_ramp(copy, 2));
    whole.sync(FROM_DEVICE);
    EXPECT(whole.map<int *>()[2 * N - 1] == 2 * (N - 1) &&
           whole.map<int *>()[2 * N + 1] == 2 * N + 1);
}

void scratchpad(session &s, const words &)
{
    xrt::bo a = s.ramp(1), c = s.ramp(0);
    xrt::run run = s.prepare("padded", a, c);
    xrt::bo pad = run.get_ctrl_scratchpad_bo();
    pad.map<int *>()[1] = 5;
    complete(run);
    EXPECT(holds_ramp(c, has_one_memory() ? 5 : 0));
    pad.sync(TO_DEVICE);
    complete(run);
    EXPECT(holds_ramp(c, 5));

    xrt::bo alias = xrt::ext::bo(s.device, pad.map(), pad.size());
    alias.map<int *>()[1] = 9;
    alias.sync(TO_DEVICE);
    complete(run);
    EXPECT(holds_ramp(c, 9));
}

void long_runlist(session &s, const words &)
{
    xrt::bo a = s.ramp(1), sum = s.ramp(0);
    xrt::runlist list(s.context);
    xrt::run repeated = s.prepare("vadd", sum, a, sum, 100);
    for (int i = 0; i < 30; i++) {
        list.add(s.prepare("vadd", sum, a, sum, 100));
        list.add(repeated);
    }
    for (int round = 1; round <= 3; round++) {
        list.execute();
        list.wait();
        EXPECT(holds_ramp(sum, 60 * round, 100));
    }
}

void failing_runlist(session &s, const words &)
{
    xrt::bo a = s.ramp(1), before = s.ramp(0), after = s.ramp(0);
    xrt::run failing = s.prepare("ratio", a, a, after), last = s.prepare("vadd", a, a, after);
    xrt::runlist list(s.context);
    list.add(s.prepare("vadd", a, a, before));
    list.add(failing);
    list.add(last);
    list.execute();
    try {
        list.wait();
        EXPECT(!"the wait throws");
    } catch (const xrt::runlist::command_error &failure) {
        EXPECT(failure.get_run().get_handle() == failing.get_handle());
        EXPECT(failure.get_command_state() == ERT_CMD_STATE_ERROR);
    }
    EXPECT(holds_ramp(before, 2) && holds_ramp(after, 0));
    EXPECT(last.state() == ERT_CMD_STATE_ABORT);
}

void add_repeatedly(const session &s, int step)
{
    for (int i = 0; i < 50; i++) {
        xrt::bo a = s.ramp(step), b = s.ramp(i), c = s.ramp(0);
        complete(s.prepare("vadd", a, b, c));
        EXPECT(holds_ramp(c, step + i));
    }
}

void threads_and_contexts(session &s, const words &)
{
    session other(s.flow);
    std::vector<std::future<void>> threads;
    threads.reserve(4);
    for (int i = 0; i < 4; i++)
        threads.push_back(
            std::async(std::launch::async, add_repeatedly, std::cref(i % 2 ? s : other), i));
    for (auto &thread : threads)
        thread.get();
}

void hang_holds_up_only_its_context(session &s, const words &)
{
    xrt::run spin = s.prepare("spin");
    spin.start();
    EXPECT(spin.wait2(20ms) == std::cv_status::timeout);
    add_repeatedly(session(s.flow), 1);
    EXPECT(spin.state() < ERT_CMD_STATE_COMPLETED);
    EXPECT(spin.abort() == ERT_CMD_STATE_ABORT);
    add_repeatedly(s, 1);
}

void objects_die_while_in_use(session &s, const words &)
{
    session doomed(s.flow);
    xrt::bo a = s.ramp(1);
    xrt::runlist list(doomed.context);
    list.add(doomed.prepare("spin"));
    list.add(doomed.prepare("vadd", a, a, a));
    list.execute();
    a = {};
    EXPECT(list.wait(5ms) == std::cv_status::timeout);
}

void result_needs_its_wait(session &s, const words &)
{
    xrt::bo a = s.ramp(1), c = s.ramp(0);
    xrt::run hang = s.prepare("spin"), run = s.prepare("vadd", a, a, c);
    hang.start();
    run.start();
    EXPECT(holds_ramp(c, 0) && run.state() < ERT_CMD_STATE_COMPLETED);
    hang.abort();
    EXPECT(run.wait() == ERT_CMD_STATE_ABORT);
}

// For WEFT_DEVICE_FAULT=hang:0 with a watchdog. Health data overwrites the start of the packet.
void restart_after_timeout(session &s, const words &)
{
    xrt::bo a = s.ramp(1), c = s.ramp(0);
    xrt::run run = s.prepare("vadd", a, a, c, 9);
    EXPECT(finish(run) == ERT_CMD_STATE_TIMEOUT);
    complete(run);
    EXPECT(holds_ramp(c, 2, 9));
}

void freed_buffer(session &s, const words &)
{
    xrt::bo a = s.ramp(1);
    xrt::run run = s.prepare("vadd", a, a, s.ramp(0));
    xrt::bo successor = s.ramp(0);
    EXPECT(finish(run) == ERT_CMD_STATE_ERROR && holds_ramp(successor, 0));
}

void heap_grows_and_is_reused(session &s, const words &)
{
    xrt::bo a = s.ramp(1);
    for (int i = 0; i < 7; i++) {
        xrt::bo large(s.device, 80 << 20, xrt::bo::flags::cacheable, 0);
        xrt::bo end(large, BYTES, large.size() - BYTES);
        EXPECT(end.map<int *>()[1] == 0 && holds_ramp(end, 0));
        complete(s.prepare("vadd", a, a, end));
        EXPECT(holds_ramp(end, 2));
    }
}

void huge_buffer(session &s, const words &)
{
    xrt::bo huge = xrt::ext::bo(s.device, size_t{5} << 30), a = s.ramp(1);
    xrt::bo end(huge, BYTES, huge.size() - BYTES);
    complete(s.prepare("vadd", a, a, end));
    EXPECT(holds_ramp(end, 2));
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    EXPECT(usage.ru_maxrss < 2 << 20);
}

void forked_child(session &s, const words &)
{
    xrt::bo a = s.ramp(1), sum = s.ramp(0);
    xrt::run run = s.prepare("vadd", sum, a, sum);
    complete(run);
    pid_t child = fork();
    int rounds = child ? 100 : 200;
    for (int i = 1; i < rounds; i++)
        complete(run);
    bool is_right = holds_ramp(sum, rounds);
    if (!child)
        _exit(!is_right);
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT(is_right && status == 0 && holds_ramp(sum, rounds));
}

void reopened_device(session &s, const words &)
{
    s.context = {};
    s.device = {};
    for (int i = 0; i < 3; i++)
        add_repeatedly(session(s.flow), i);
}

// Each must end in some state, and leave a buffer that it was never told of alone.
void damaged_packets(session &s, const words &)
{
    std::mt19937 random(1);
    xrt::bo a = s.ramp(1), c = s.ramp(0), bystander = s.ramp(7);
    int failures = 0;
    for (int i = 0; i < 400; i++) {
        xrt::run run = s.prepare("vadd", a, a, c);
        auto *packet = reinterpret_cast<uint32_t *>(run.get_ert_packet());
        uint32_t &word = packet[random() % 16];
        word = random() % 2 ? random() : word ^ 1U << random() % 32;
        if (run.get_ert_packet()->opcode == ERT_ABORT)
            continue;
        failures += finish(run) == ERT_CMD_STATE_ERROR;
    }
    EXPECT(failures > 20 && holds_ramp(bystander, 7));
}

} // namespace

int main(int argc, char **argv)
{
    const cases all = {
        {"call", call},
        {"memories_are_separate", memories_are_separate},
        {"counts_belong_to_their_run", counts_belong_to_their_run},
        {"user_memory", user_memory},
        {"aliased_memory", aliased_memory},
        {"sub_buffers_and_copies", sub_buffers_and_copies},
        {"scratchpad", scratchpad},
        {"long_runlist", long_runlist},
        {"failing_runlist", failing_runlist},
        {"threads_and_contexts", threads_and_contexts},
        {"hang_holds_up_only_its_context", hang_holds_up_only_its_context},
        {"objects_die_while_in_use", objects_die_while_in_use},
        {"result_needs_its_wait", result_needs_its_wait},
        {"restart_after_timeout", restart_after_timeout},
        {"freed_buffer", freed_buffer},
        {"heap_grows_and_is_reused", heap_grows_and_is_reused},
        {"huge_buffer", huge_buffer},
        {"forked_child", forked_child},
        {"reopened_device", reopened_device},
        {"damaged_packets", damaged_packets},
    };
    return run_case(all, argc, argv);
}
