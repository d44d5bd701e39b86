#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace crosstile {

/// Workers for the parts of one kernel. They touch nothing of SystemC, and spin for a moment
/// before they sleep, because a burst's job takes less time than waking a thread does.
class ThreadPool {
public:
    explicit ThreadPool(int threads);
    ~ThreadPool();
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;

    [[nodiscard]] std::int64_t size() const {
        return static_cast<std::int64_t>(workers_.size()) + 1;
    }
    /// Calls work(0) to work(parts - 1) and waits for them. `work` must not throw. One thread calls
    /// it at a time; a call from within `work` runs on that thread alone.
    void run(std::int64_t parts, const std::function<void(std::int64_t)>& work);
    /// The same for work that may throw. It throws what the lowest such part threw.
    void for_each(std::size_t parts, const std::function<void(std::size_t)>& work);

    /// Hands a long task, which must not throw, to a worker. The task may call run(), and the
    /// caller then must not. There must be a worker, and the last task must have ended.
    void start(std::function<void()> task);
    /// Takes parts of others' work until `is_ready`. Whoever makes that true calls notify().
    void help_until(const std::function<bool()>& is_ready);
    void notify();

private:
    void serve();
    void take_parts();

    std::function<void()> task_;
    std::atomic<bool> has_task_{false};
    std::vector<std::thread> workers_;
    std::mutex mutex_;
    std::condition_variable wake_;
    const std::function<void(std::int64_t)>* work_ = nullptr;
    std::int64_t parts_ = 0;
    std::atomic<std::int64_t> unclaimed_{0};
    std::atomic<std::int64_t> unfinished_{0};
    std::atomic<bool> is_stopping_{false};
};

}  // namespace crosstile
