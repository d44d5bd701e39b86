#include "models/kinds/built_in.h"
#include "models/kinds/tiles/digital_array.h"

namespace crosstile {
namespace {

struct SystolicState : TileState {
    std::optional<TileOperation> last;  ///< None until its first job.
    Ticks empty_at = 0;
};

/// Takes a vector in each cycle. A result leaves when it has crossed every row and column.
struct SystolicArray {
    TileSpan operator()(const TileRequest& request, TileState& any, Usage& usage) const {
        auto& state = static_cast<SystolicState&>(any);
        const TileOperation operation = request.job.operation;
        if (operation == TileOperation::program || operation == TileOperation::unload) {
            usage.add(writes, request.job.shape.cells(), rows);
            return pass(request, state, static_cast<double>(rows), 0);
        }
        const DigitalWork work(request);
        if (work.macs == 0) {
            return {request.arrival, request.arrival};
        }
        usage.add(macs, work.macs, work.vectors);
        // An array that has not been loaded in this run shifts its weights in first.
        const std::int64_t filling = state.last ? 0 : rows;
        return pass(request, state, work.vectors + static_cast<double>(filling),
                    rows + columns - 2);
    }

    /// The array empties before data flows through it another way.
    TileSpan pass(const TileRequest& request, SystolicState& state, double entering,
                  std::int64_t draining) const {
        if (std::exchange(state.last, request.job.operation) != request.job.operation) {
            state.server.hold_until(state.empty_at);
        }
        const Service service =
            state.server.serve(request.arrival, Timebase().ticks(entering * cycle));
        state.empty_at = later(service.end, Timebase().ticks(draining * cycle));
        return {service.start, state.empty_at};
    }

    std::int64_t rows;
    std::int64_t columns;
    Seconds cycle;
    Meter macs;
    Meter writes;
};

/// A weight-stationary array of multipliers. For an update, each keeps a sum in place of a weight.
class SystolicModel : public DigitalArrayModel {
public:
    SystolicModel() : DigitalArrayModel("systolic") {}

    void add_keys(KeyList& keys) override {
        add_shared_keys(keys, {.frequency = "1 GHz",
                               .mac_energy = "0.3 pJ",
                               .write_energy = "1.2 pJ",
                               .weight_area = "460 um2",
                               .weight_leakage = "0.9 uW"});
    }

    [[nodiscard]] TileDesign design(const TileSetup& setup) const override {
        constexpr double share_of_weight_registers = 0.05;  // an assumption, by their area
        const TileSpec& spec = setup.spec;
        TileDesign tile = with_footprint(spec, share_of_weight_registers);
        tile.serve = SystolicArray{spec.rows, spec.columns, cycle(), add_mac_meter(setup.meters),
                                   add_write_meter(setup.meters)};
        tile.read_interval = [time = cycle()](const BlockShape& /*shape*/) { return time; };
        tile.make_state = [] { return std::make_unique<SystolicState>(); };
        tile.vectors_inside = spec.rows + spec.columns - 1;
        return tile;
    }
};

}  // namespace

void add_systolic(Kinds<TileModel>& kinds) { kinds.add<SystolicModel>("systolic"); }

}  // namespace crosstile
