// A random XRT program whose results depend only on its seed.
//
// usage: random_program FLOW run SEED THREADS STEPS [no_syncs] [apart]
// Each thread has buffers and runs of its own, and all share some that they only read. The host
// leaves alone what an unfinished run is bound to; runs on one context follow each other in order.
// With `apart`, frames that are in flight together share no memory that one of them writes.
#include "session.h"

#include <algorithm>
#include <cstdlib>
#include <future>
#include <list>
#include <random>

namespace
{

constexpr size_t PAGE = 4096;

struct buffer {
    std::shared_ptr<void> user_memory; // outlives the bo
    xrt::bo bo;
    int family; // buffers over the same memory
};

struct job {
    std::vector<xrt::run> runs;
    std::vector<std::array<buffer, 3>> arguments;
    xrt::runlist list;
    bool is_running = false;
};

struct habits {
    bool syncs, keeps_frames_apart;
};

class actor
{
public:
    actor(const session &s, const std::vector<buffer> &shared, unsigned seed, habits ways)
        : m_session(s), m_shared(shared), m_random(seed), m_ways(ways)
    {
    }

    void perform(int steps)
    {
        using step = void (actor::*)();
        const step choices[] = {&actor::create_buffer, &actor::create_job,  &actor::rebind,
                                &actor::write,         &actor::write,       &actor::upload,
                                &actor::download,      &actor::download,    &actor::copy,
                                &actor::start,         &actor::start,       &actor::start,
                                &actor::wait,          &actor::drop_buffer, &actor::drop_job};
        create_buffer();
        create_job();
        while (steps-- > 0)
            (this->*choices[below(std::size(choices))])();
        for (buffer &each : m_buffers)
            if (m_ways.syncs)
                at_rest(each).sync(FROM_DEVICE);
        for (job &each : m_jobs)
            finish(each);
    }

private:
    size_t below(size_t limit)
    {
        return m_random() % limit;
    }

    template <typename Items> auto any(Items &items)
    {
        return std::next(items.begin(), static_cast<long>(below(items.size())));
    }

    // An offset and a size, in whole elements.
    std::pair<size_t, size_t> any_range(size_t bytes)
    {
        size_t count = bytes / sizeof(int), first = below(count);
        if (below(2))
            return {0, bytes};
        return {first * sizeof(int), (1 + below(count - first)) * sizeof(int)};
    }

    void finish(job &work)
    {
        size_t way = below(4);
        if (!std::exchange(work.is_running, false))
            return;
        auto wait = [&] { work.list ? work.list.wait() : work.runs[0].wait2(); };
        if (way == 0)
            std::async(std::launch::async, wait).get();
        else if (way == 1)
            while ((work.list ? work.list.state() : work.runs[0].state()) !=
                   ERT_CMD_STATE_COMPLETED)
                std::this_thread::yield();
        else
            wait();
    }

    xrt::bo &at_rest(buffer &wanted)
    {
        for (job &work : m_jobs)
            for (const auto &bound : work.arguments)
                if (std::any_of(bound.begin(), bound.end(),
                                [&](const buffer &b) { return b.family == wanted.family; }))
                    finish(work);
        return wanted.bo;
    }

    void create_buffer()
    {
        size_t bytes = PAGE * (below(8) ? 1 + below(3) : 17 + below(20));
        buffer made{.user_memory = nullptr, .bo = {}, .family = ++m_families};
        size_t kind = m_buffers.empty() ? 0 : below(4);
        if (kind == 0) {
            made.bo = xrt::ext::bo(m_session.device, bytes);
        } else if (kind == 1) {
            made.bo = xrt::bo(m_session.device, bytes, xrt::bo::flags::host_only, 0);
        } else if (kind == 2) {
            made.user_memory.reset(std::aligned_alloc(PAGE, bytes), std::free);
            std::fill_n(static_cast<int *>(made.user_memory.get()), bytes / sizeof(int),
                        m_random());
            made.bo = xrt::ext::bo(m_session.device, made.user_memory.get(), bytes);
        } else {
            made = *any(m_buffers);
            auto [offset, size] = any_range(made.bo.size());
            made.bo = xrt::bo(made.bo, size, offset);
        }
        m_buffers.push_back(made);
    }

    void bind(job &work, size_t position, int argument)
    {
        auto &bound = work.arguments[position];
        bound[argument] = argument < 2 && below(4) == 0 ? *any(m_shared) : *any(m_buffers);
        m_session.set(work.runs[position], argument, bound[argument].bo);
    }

    void set_count(job &work, size_t position)
    {
        size_t bytes = SIZE_MAX;
        for (const buffer &each : work.arguments[position])
            bytes = std::min(bytes, each.bo.size());
        m_session.set(work.runs[position], 3, any_range(bytes).second / sizeof(int));
    }

    void create_job()
    {
        job &work = m_jobs.emplace_back();
        if (below(3) == 0)
            work.list = xrt::runlist(m_session.context);
        for (size_t i = 0, count = work.list ? 1 + below(4) : 1; i < count; i++) {
            work.runs.push_back(m_session.prepare(below(2) ? "vadd" : "vsub"));
            work.arguments.emplace_back();
            for (int argument = 0; argument < 3; argument++)
                bind(work, i, argument);
            set_count(work, i);
            if (work.list)
                work.list.add(work.runs[i]);
        }
    }

    void rebind()
    {
        job &work = *any(m_jobs);
        finish(work);
        size_t position = below(work.runs.size());
        bind(work, position, static_cast<int>(below(3)));
        set_count(work, position);
    }

    void write()
    {
        xrt::bo &bo = at_rest(*any(m_buffers));
        auto [offset, size] = any_range(bo.size());
        std::vector<unsigned> values(size / sizeof(int));
        std::generate(values.begin(), values.end(), [&] { return m_random(); });
        if (below(2))
            bo.write(values.data(), size, offset);
        else
            std::copy(values.begin(), values.end(), bo.map<unsigned *>() + offset / sizeof(int));
        if (below(4) && m_ways.syncs)
            bo.sync(TO_DEVICE, size, offset);
    }

    void sync(xclBOSyncDirection direction)
    {
        xrt::bo &bo = at_rest(*any(m_buffers));
        auto [offset, size] = any_range(bo.size());
        if (m_ways.syncs)
            bo.sync(direction, size, offset);
    }

    void upload()
    {
        sync(TO_DEVICE);
    }

    void download()
    {
        sync(FROM_DEVICE);
    }

    void copy()
    {
        buffer &from = *any(m_buffers), &to = *any(m_buffers);
        auto [offset, size] = any_range(std::min(from.bo.size(), to.bo.size()));
        if (from.family != to.family)
            at_rest(to).copy(at_rest(from), size, offset, 0);
    }

    static bool writes_to(const job &writer, const job &other)
    {
        for (const auto &written : writer.arguments)
            for (const auto &bound : other.arguments)
                for (const buffer &each : bound)
                    if (each.family == written[2].family)
                        return true;
        return false;
    }

    void start()
    {
        job &work = *any(m_jobs);
        finish(work);
        for (job &other : m_jobs)
            if (m_ways.keeps_frames_apart && (writes_to(work, other) || writes_to(other, work)))
                finish(other);
        work.list ? work.list.execute() : work.runs[0].start();
        work.is_running = true;
    }

    void wait()
    {
        finish(*any(m_jobs));
    }

    void drop_buffer()
    {
        if (m_buffers.size() > 3)
            m_buffers.erase(any(m_buffers));
    }

    void drop_job()
    {
        auto doomed = any(m_jobs);
        finish(*doomed);
        if (m_jobs.size() > 2)
            m_jobs.erase(doomed);
    }

    const session &m_session;
    const std::vector<buffer> &m_shared;
    std::mt19937 m_random;
    habits m_ways;
    int m_families = 0;
    std::list<buffer> m_buffers;
    std::list<job> m_jobs;
};

void run(session &s, const words &arguments)
{
    const std::vector<buffer> shared = {{nullptr, s.ramp(3), -1},
                                        {nullptr, s.ramp(7, 5 * PAGE), -2}};
    session other(s.flow);
    auto has = [&](const char *word) {
        return std::count(arguments.begin(), arguments.end(), word) > 0;
    };
    const habits ways = {!has("no_syncs"), has("apart")};
    std::vector<std::future<void>> threads(std::stoul(arguments.at(1)));
    for (size_t i = 0; i < threads.size(); i++)
        threads[i] = std::async(std::launch::async, [&, i] {
            actor(i % 3 == 2 ? other : s, shared, std::stoul(arguments[0]) * 100 + i, ways)
                .perform(std::stoi(arguments.at(2)));
        });
    for (auto &thread : threads)
        thread.get();
}

} // namespace

int main(int argc, char **argv)
{
    return run_case({{"run", run}}, argc, argv);
}
