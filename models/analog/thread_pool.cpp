#include "models/analog/thread_pool.h"

#include <chrono>
#include <exception>
#include <utility>

namespace crosstile {
namespace {

bool& is_in_part() {
    thread_local bool flag = false;
    return flag;
}

}  // namespace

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
    if (workers_.empty() || parts < 2 || is_in_part()) {
        for (std::int64_t part = 0; part < parts; ++part) {
            work(part);
        }
        return;
    }
    work_ = &work;
    parts_ = parts;
    unfinished_ = parts;
    unclaimed_ = parts;
    notify();
    take_parts();
    while (unfinished_ > 0) {
        std::this_thread::yield();
    }
}

void ThreadPool::for_each(std::size_t parts, const std::function<void(std::size_t)>& work) {
    std::vector<std::exception_ptr> errors(parts);
    run(static_cast<std::int64_t>(parts), [&](std::int64_t part) {
        try {
            work(static_cast<std::size_t>(part));
        } catch (...) {
            errors[static_cast<std::size_t>(part)] = std::current_exception();
        }
    });
    for (const std::exception_ptr& error : errors) {
        if (error) {
            std::rethrow_exception(error);
        }
    }
}

void ThreadPool::start(std::function<void()> task) {
    task_ = std::move(task);
    has_task_ = true;
    notify();
}

// Taking the lock keeps the news from falling between a sleeper's test and its sleep.
void ThreadPool::notify() {
    { const std::lock_guard lock(mutex_); }
    wake_.notify_all();
}

void ThreadPool::take_parts() {
    for (std::int64_t left = unclaimed_; left > 0;) {
        if (unclaimed_.compare_exchange_weak(left, left - 1)) {
            is_in_part() = true;
            (*work_)(parts_ - left);
            is_in_part() = false;
            --unfinished_;
            left = unclaimed_;
        }
    }
}

void ThreadPool::help_until(const std::function<bool()>& is_ready) {
    const auto has_news = [&] { return unclaimed_ > 0 || is_ready(); };
    while (!is_ready()) {
        const auto patience = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
        while (!has_news() && std::chrono::steady_clock::now() < patience) {
            std::this_thread::yield();
        }
        if (!has_news()) {
            std::unique_lock lock(mutex_);
            wake_.wait(lock, has_news);
        }
        take_parts();
    }
}

void ThreadPool::serve() {
    while (!is_stopping_) {
        help_until([this] { return has_task_ || is_stopping_; });
        if (has_task_.exchange(false)) {
            std::exchange(task_, nullptr)();
        }
    }
}

}  // namespace crosstile
