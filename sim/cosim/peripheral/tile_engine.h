#pragma once

#include "crosstile/tile_peripheral.h"
#include "models/analog/analog_tile.h"
#include "models/chip/machine.h"
#include "sim/cosim/peripheral/engine.h"

namespace crosstile {

/// The single tile's commands, on a machine of one cluster. Its core and its optimizer's memory
/// work only for optimizers that have a digital part.
class TileEngine : public Engine, private Probe, private CommandListener {
public:
    TileEngine(const std::filesystem::path& file, const TileOptions& options);

    [[nodiscard]] std::uint32_t id() const override { return CROSSTILE_ID_TILE; }
    void run(HostJob& job) override;
    [[nodiscard]] EngineState state() const override;
    void clear_counters() override { sums_ = {}; }
    void abort() override;
    void unload() override;

private:
    struct Sums {
        Counts counts;
        Joules energy;
        Ticks time = 0;
    };

    ResourceId add_resource(ResourceKind /*kind*/, const std::string& /*name*/) override {
        return 0;
    }
    void emit(const Event& event) override;
    void on_done(Command& /*command*/) override {}

    void program(HostJob& job);
    void age(double seconds);
    void read(HostJob& job, TileOperation operation);
    void update(HostJob& job);
    void filter_transfers(std::int64_t elements, UpdateActivity& activity);
    void read_weights(HostJob& job);
    AnalogTile& devices();

    Command& issue(const Path& path);
    void issue_to_tile(TileJob job);
    void issue_move(const Path& path, std::int64_t words);
    /// Waits for what has been issued.
    void finish();
    [[nodiscard]] Watts leakage() const;

    std::uint64_t seed_;
    Machine machine_;
    const Path& to_tile_;
    const Path& to_core_;
    const Path& from_memory_;
    const Path& to_memory_;
    BlockShape shape_;
    std::optional<AnalogTile> devices_;
    std::int64_t reads_ = 0;  ///< Jobs since programming. They key the noise.
    std::int64_t updates_ = 0;
    Sums sums_;
};

}  // namespace crosstile
