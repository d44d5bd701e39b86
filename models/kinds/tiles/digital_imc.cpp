#include "models/base/arithmetic.h"
#include "models/kinds/built_in.h"
#include "models/kinds/tiles/digital_array.h"

namespace crosstile {
namespace {

/// Takes a vector a few bits at a time, and sums each column in a tree of adders.
struct DigitalMacro {
    TileSpan operator()(const TileRequest& request, TileState& state, Usage& usage) const {
        const BlockShape& shape = request.job.shape;
        const TileOperation operation = request.job.operation;
        double cycles = 0;
        if (operation == TileOperation::program || operation == TileOperation::unload) {
            cycles = static_cast<double>(shape.used_rows());
            usage.add(writes, shape.cells(), cycles);
        } else {
            const DigitalWork work(request);
            cycles = work.vectors * static_cast<double>(cycles_of_vector(shape));
            usage.add(macs, work.macs, cycles);
            // For an update, one of each pair of vectors is stored as a row and the other streams.
            if (operation == TileOperation::update) {
                usage.add(writes, work.vectors * static_cast<double>(shape.used_columns()),
                          work.vectors);
                cycles += work.vectors;
            }
        }
        const Service service =
            state.server.serve(request.arrival, Timebase().ticks(cycles * cycle));
        return {service.start, service.end};
    }

    [[nodiscard]] std::int64_t cycles_of_vector(const BlockShape& shape) const {
        return input_cycles * ceil_div(shape.used_rows(), rows_at_once);
    }

    std::int64_t input_cycles;
    std::int64_t rows_at_once;
    Seconds cycle;
    Meter macs;
    Meter writes;
};

/// SRAM with digital multipliers among its cells.
class DigitalImcModel : public DigitalArrayModel {
public:
    DigitalImcModel() : DigitalArrayModel("digital_imc") {}

    void add_keys(KeyList& keys) override {
        add_shared_keys(keys, {.frequency = "250 MHz",
                               .mac_energy = "0.13 pJ",
                               .write_energy = "0.3 pJ",
                               .weight_area = "54 um2",
                               .weight_leakage = "0.1 uW"});
        keys.add("digital_imc.bits_per_cycle", bits_per_cycle_)
            .range(1, 24)
            .doc(
                "Number of bits of each input that the multipliers take in one cycle. Unit: bits.");
        keys.add("digital_imc.weights_per_multiplier", weights_per_multiplier_)
            .range(1, 65536)
            .doc(
                "Number of rows that take turns on one row of multipliers. More save area and take "
                "longer. Unit: rows.");
    }

    void check() const override {
        if (bits_per_cycle_ > widths().input_bits) {
            throw KeyError("digital_imc.bits_per_cycle", "it exceeds digital_imc.input_bits");
        }
    }

    [[nodiscard]] TileDesign design(const TileSetup& setup) const override {
        // An assumption: cells and adders leak by their areas, which the fit finds near 1 to 13.
        const double adders = 13.0 * static_cast<double>(bits_per_cycle_) /
                              static_cast<double>(weights_per_multiplier_);
        TileDesign tile = with_footprint(setup.spec, 1 / (1 + adders));
        const DigitalMacro macro{ceil_div(widths().input_bits, bits_per_cycle_),
                                 ceil_div(setup.spec.rows, weights_per_multiplier_), cycle(),
                                 add_mac_meter(setup.meters), add_write_meter(setup.meters)};
        tile.serve = macro;
        tile.read_interval = [macro](const BlockShape& shape) {
            return macro.cycles_of_vector(shape) * macro.cycle;
        };
        return tile;
    }

private:
    std::int64_t bits_per_cycle_ = 1;
    std::int64_t weights_per_multiplier_ = 1;
};

}  // namespace

void add_digital_imc(Kinds<TileModel>& kinds) { kinds.add<DigitalImcModel>("digital_imc"); }

}  // namespace crosstile
