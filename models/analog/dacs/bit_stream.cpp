#include <algorithm>

#include "models/analog/built_in.h"

namespace crosstile {
namespace {

/// The input goes a few bits at a time, each digit in a pass of its own.
class BitStreamDac : public DacModel {
public:
    void add_keys(KeyList& keys, AnalogParameters& analog) override {
        DacModel::add_keys(keys, analog);
        keys.add("stream_bits", analog.stream_bits)
            .range(1, 24)
            .doc("Number of input bits that each pass of a bit stream applies. Unit: bits.");
    }
    [[nodiscard]] std::int64_t bits_per_pass(const AnalogParameters& analog,
                                             const ReadParameters& read) const override {
        return std::min(analog.stream_bits, read.inp_bits);
    }
    [[nodiscard]] bool streams_digits() const override { return true; }
};

}  // namespace

void add_bit_stream(Kinds<DacModel>& kinds) { kinds.add<BitStreamDac>("bit_stream"); }

}  // namespace crosstile
