#pragma once

#include <cstdint>
#include <functional>

namespace crosstile {

/// The vectors of one sample that one firing uses: `touched` of those in [begin, end).
/// Padding is not touched, and a firing that sees only padding has an empty span.
struct Span {
    std::int64_t begin = 0;
    std::int64_t end = 0;
    std::int64_t touched = 0;
};

/// Which vectors of a tensor each firing of an operator reads or writes.
struct Reach {
    enum class Kind {
        same,   ///< Firing i uses vector i.
        whole,  ///< Every firing uses the whole sample.
        custom
    };

    Kind kind = Kind::whole;
    std::function<Span(std::int64_t firing)> span;  ///< Only for `custom`.
    std::int64_t words = 0;  ///< Above 0 if a firing picks only so many words out of its span.
    bool is_held = false;    ///< A core keeps the span while the firings in flight share it.

    static Reach same() { return {Kind::same, {}}; }
    static Reach whole() { return {Kind::whole, {}, 0, true}; }
    static Reach scattered(std::int64_t words) { return {Kind::whole, {}, words}; }
    static Reach custom(std::function<Span(std::int64_t)> of, std::int64_t words = 0) {
        return {Kind::custom, std::move(of), words};
    }
};

}  // namespace crosstile
