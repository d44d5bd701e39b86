#include "models/kinds/built_in.h"

namespace crosstile {
namespace {

/// Serves one access at a time at its bandwidth, wherever the bytes lie.
class SinglePortMemory : public MemoryModel {
public:
    void add_keys(KeyList& keys) override {
        keys.use({"bandwidth", "latency", "byte_energy", "footprint"});
    }

    [[nodiscard]] MemoryDesign design(const MemorySetup& setup) const override {
        return {.carry =
                    [bytes = setup.add_byte_meter(),
                     port = Pipe(setup.spec.bandwidth, setup.spec.latency)](
                        const Transfer& transfer, Usage& usage) mutable {
                        usage.add(bytes, transfer.bytes, transfer.bytes);
                        return port.carry(transfer.arrival, transfer.bytes);
                    },
                .footprint = setup.spec.footprint,
                .uses_addresses = false};
    }
};

}  // namespace

void add_single_port(Kinds<MemoryModel>& kinds) { kinds.add<SinglePortMemory>("single_port"); }

}  // namespace crosstile
