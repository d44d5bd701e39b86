#pragma once

#include <cstdint>
#include <exception>

#include "models/base/probe.h"

namespace crosstile {

class LateAnswer;

/// Sends requests, and can wait for a unit that does not know its end time when a request arrives.
class Awaiter {
public:
    virtual ~Awaiter() = default;

    /// Holds the request that is being served, whatever time its unit returns.
    virtual LateAnswer defer() = 0;

private:
    friend class LateAnswer;

    [[nodiscard]] virtual bool awaits(std::uint64_t ticket) const = 0;
    virtual void resume(std::uint64_t ticket, Ticks time) = 0;
    virtual void fail(std::exception_ptr error) = 0;
};

/// A unit's promise to answer. Once the request has been dropped, as by a reset, it does nothing.
class LateAnswer {
public:
    LateAnswer(Awaiter& awaiter, std::uint64_t ticket) : awaiter_(&awaiter), ticket_(ticket) {}

    [[nodiscard]] bool is_awaited() const { return awaiter_->awaits(ticket_); }
    /// The request goes on at `time`, which must not be before the kernel's.
    void give(Ticks time) const {
        if (is_awaited()) {
            awaiter_->resume(ticket_, time);
        }
    }
    /// Ends the run with this error.
    void fail(const std::exception_ptr& error) const {
        if (is_awaited()) {
            awaiter_->fail(error);
        }
    }

private:
    Awaiter* awaiter_;
    std::uint64_t ticket_;
};

}  // namespace crosstile
