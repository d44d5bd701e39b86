#include "models/analog/thread_pool.h"

#include <chrono>

namespace crosstile {

ThreadPool::ThreadPool(int threads) {
    for (int index = 1; index < threads; ++index) {
        workers_.emplace_back([this] { serve(); });
    }
}

ThreadPool::~ThreadPool() {
    {
        const std::lock_guard lock(mutex_);
        is_stopping_ = true;
    }
    wake_.notify_all();
    for (std::thread& worker : workers_) {
        worker.join();
    }
}

void ThreadPool::run(std::int64_t parts, const std::function<void(std::int64_t)>& work) {
    work_ = &work;
    unfinished_ = parts;
    {
        const std::lock_guard lock(mutex_);
        unclaimed_ = parts;
    }
    wake_.notify_all();
    take_parts();
    while (unfinished_ > 0) {
        std::this_thread::yield();
    }
}

void ThreadPool::take_parts() {
    for (std::int64_t left = unclaimed_; left > 0;) {
        if (unclaimed_.compare_exchange_weak(left, left - 1)) {
            (*work_)(left - 1);
            --unfinished_;
            left = unclaimed_;
        }
    }
}

void ThreadPool::serve() {
    const auto has_news = [this] { return unclaimed_ > 0 || is_stopping_; };
    while (!is_stopping_) {
        const auto patience = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
        while (!has_news() && std::chrono::steady_clock::now() < patience) {
        }
        if (!has_news()) {
            std::unique_lock lock(mutex_);
            wake_.wait(lock, has_news);
        }
        take_parts();
    }
}

}  // namespace crosstile
