#pragma once

#include "crosstile/tile_peripheral.h"
#include "sim/cosim/peripheral/engine.h"
#include "sim/cosim/peripheral/lone_tile.h"

namespace crosstile {

/// The single tile's commands, on a machine of one cluster. Its core and its optimizer's memory
/// work only for optimizers that have a digital part.
class TileEngine : public Engine {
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
        Seconds time;
    };

    void program(HostJob& job);
    void read(HostJob& job, ReadDirection direction);
    void update(HostJob& job);
    void read_weights(HostJob& job);
    LoneTile& tile();
    void count(const Account& account);

    std::uint64_t seed_;
    Config one_tile_;  ///< The config, for a machine of this tile alone.
    Machine machine_;
    BlockShape shape_;
    std::optional<LoneTile> tile_;
    Sums sums_;
};

}  // namespace crosstile
