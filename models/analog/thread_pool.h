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
    /// Calls work(0) to work(parts - 1) and waits for them. `work` must not throw.
    void run(std::int64_t parts, const std::function<void(std::int64_t)>& work);

private:
    void serve();
    void take_parts();

    std::vector<std::thread> workers_;
    std::mutex mutex_;
    std::condition_variable wake_;
    const std::function<void(std::int64_t)>* work_ = nullptr;
    std::atomic<std::int64_t> unclaimed_{0};
    std::atomic<std::int64_t> unfinished_{0};
    std::atomic<bool> is_stopping_{false};
};

}  // namespace crosstile
