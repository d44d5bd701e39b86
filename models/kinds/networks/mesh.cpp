#include "models/kinds/built_in.h"

namespace crosstile {
namespace {

std::vector<Hop> along_x_then_y(const Grid& /*grid*/, Point from, Point to) {
    enum Exit : std::uint8_t { east, west, south, north };
    std::vector<Hop> hops;
    for (; from.x != to.x; from.x += from.x < to.x ? 1 : -1) {
        hops.push_back({from, from.x < to.x ? east : west});
    }
    for (; from.y != to.y; from.y += from.y < to.y ? 1 : -1) {
        hops.push_back({from, from.y < to.y ? south : north});
    }
    return hops;
}

/// Each router has a link to each of its four neighbours.
class Mesh : public NetworkModel {
public:
    void add_keys(KeyList& keys) override {
        keys.use({"bandwidth", "latency", "byte_energy", "footprint"});
    }

    [[nodiscard]] NetworkDesign design(const NetworkSetup& setup) const override {
        return {.exits = {"east", "west", "south", "north"},
                .route = along_x_then_y,
                .carry =
                    [bytes = setup.add_byte_meter(),
                     link = Pipe(setup.spec.bandwidth, setup.spec.latency)](
                        const Transfer& transfer, Usage& usage) mutable {
                        usage.add(bytes, transfer.bytes, transfer.bytes);
                        return link.carry(transfer.arrival, transfer.bytes);
                    },
                .footprint = setup.spec.footprint};
    }
};

}  // namespace

void add_mesh(Kinds<NetworkModel>& kinds) { kinds.add<Mesh>("mesh"); }

}  // namespace crosstile
