#pragma once

#include "models/kinds/tile_job.h"
#include "models/kinds/tiles/array_design.h"

namespace crosstile {

/// The reads of one job. They are summed as they pass, and booked once.
struct ReadRun {
    ReadRun(const ReadDesign& of, std::int64_t inputs, std::int64_t outputs, bool is_transposed)
        : design(of), efforts(of.efforts(inputs, outputs)), transposed(is_transposed) {}

    void book(Usage& usage) const;

    const ReadDesign& design;
    const ReadEfforts& efforts;
    bool transposed;
    std::int64_t vectors = 0;
    std::int64_t skipped = 0;
    std::int64_t attempts = 0;
    std::int64_t clipped = 0;
    std::int64_t merges = 0;
    std::int64_t measured_checks = 0;
    std::int64_t measured_cycles = 0;
    double load = 0;
};

/// The queues of one analog array and its periphery. Each circuit takes one vector at a time, so
/// they overlap across vectors. The array reads forward, reads transposed or is written, and all
/// circuits empty before it changes from one to another. Each call returns its vector's end.
class ArrayPipeline {
public:
    /// Where a job began: each call lowers it to the first start of a circuit.
    struct Timing {
        const TileSpec& spec;
        Ticks start = last_tick;
    };

    Ticks read(Timing& timing, Ticks arrival, const ReadActivity& activity, ReadRun& run);
    /// Adds another array's result to this one's.
    Ticks merge(Timing& timing, Ticks arrival, ReadRun& run);
    /// Keeps the pulse generators for `duration`, after what `ahead` asks for.
    Ticks write(Timing& timing, Ticks arrival, Seconds duration,
                const WriteDesign::Efforts* ahead = nullptr);

private:
    enum class Use : std::uint8_t { forward, transposed, write };

    /// Counts a read towards its direction's turn. Returns whether the array turns for it.
    bool begins_turn(bool transposed, std::int64_t turn_vectors);
    Ticks switch_to(Use use, Ticks arrival, bool empties);
    Ticks attempt(Timing& timing, Ticks arrival, std::int64_t check_cycles, ReadRun& run);
    Ticks finish(Ticks time);

    Server noise_manager_;
    Server array_;
    Server adcs_;
    Server bound_manager_;
    Server optimizer_;
    Server generators_;
    struct Turn {
        std::int64_t vectors_left = 0;
        bool is_rivalled = false;  ///< The other direction has been read since it began.
    };
    std::array<Turn, 2> turns_;  ///< Forward, then transposed.
    Use use_ = Use::forward;
    Ticks in_use_since_ = 0;
    Ticks empty_at_ = 0;
};

}  // namespace crosstile
