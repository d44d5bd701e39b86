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

    static Reach same() { return {Kind::same, {}}; }
    static Reach whole() { return {Kind::whole, {}}; }
    static Reach custom(std::function<Span(std::int64_t)> of) {
        return {Kind::custom, std::move(of)};
    }
};

}  // namespace crosstile
