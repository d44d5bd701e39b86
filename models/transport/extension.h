#pragma once

#include <optional>
#include <stdexcept>
#include <tlm>

#include "models/base/transfer.h"
#include "models/transport/late_answer.h"

namespace crosstile {

/// Makes a plain struct an extension of the generic payload.
template <typename Fields>
struct Extension final : tlm::tlm_extension<Extension<Fields>>, Fields {
    [[nodiscard]] tlm::tlm_extension_base* clone() const override { return new Extension(*this); }
    void copy_from(const tlm::tlm_extension_base& other) override {
        fields() = static_cast<const Extension&>(other);
    }
    Fields& fields() { return *this; }
};

template <typename Fields>
Fields* find_extension(tlm::tlm_generic_payload& payload) {
    return payload.get_extension<Extension<Fields>>();
}

/// What every transaction carries. Data cuts through: its head goes on to the next unit while its
/// tail is still in the last one.
struct Envelope {
    Tag tag;
    std::int64_t bytes = 0;
    bool is_weights = false;
    std::uint8_t exit = 0;  ///< Which of a router's links to take.
    Ticks tail = 0;         ///< When the last byte leaves the unit that served it last.
    /// Within the chip, when the first byte arrives or goes on. It stands in for the annotated
    /// delay, which the kernel's resolution would round.
    std::optional<Ticks> head;
    Extent source;               ///< In the memory that it reads.
    Extent target;               ///< In the memory that it writes.
    Awaiter* awaiter = nullptr;  ///< Null if the sender cannot wait for a late answer.

    /// Moves the tail past a memory or a link, and returns when the first byte comes out.
    Ticks pass(const Passage& passage) {
        const Service& service = passage.service;
        if (service.start < service.arrival || service.end < service.start) {
            throw std::logic_error(
                "a memory or a link gave a service that starts before its arrival, or ends before "
                "its start");
        }
        // The last byte cannot leave before it has come in.
        tail = std::max(passage.service.end, later(tail, passage.latency));
        return later(passage.service.start, passage.latency);
    }
};

}  // namespace crosstile
