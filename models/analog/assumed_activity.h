#pragma once

#include <map>

#include "models/analog/activity.h"
#include "models/analog/optimizer_traits.h"
#include "models/analog/unit_cells.h"
#include "models/base/arithmetic.h"

namespace crosstile {

/// Turns a rate into whole counts by carrying the remainder from one call to the next. It counts
/// in fixed point, so one call for many events gives exactly what a call for each would.
class Remainder {
public:
    Remainder() = default;
    /// `head_start` is from 0 up to 1, in events.
    explicit Remainder(double head_start) {
        carried_ += static_cast<std::int64_t>(head_start * 0x1p62);
    }

    std::int64_t take(double rate, std::int64_t events = 1) {
        __extension__ using Wide = __int128;
        // The nearest double may lie below a decimal rate, and ten times 0.1 must make one.
        const double raised = rate * (1 + 0x1p-51);
        const auto whole = static_cast<std::int64_t>(raised);
        const auto fraction =
            static_cast<std::int64_t>((raised - static_cast<double>(whole)) * 0x1p62);
        const Wide sum = carried_ + Wide{fraction} * events;
        carried_ = static_cast<std::int64_t>(sum & ((Wide{1} << 62U) - 1));
        return whole * events + static_cast<std::int64_t>(sum >> 62U);
    }

private:
    std::int64_t carried_ = static_cast<std::int64_t>(1e-9 * 0x1p62);
};

/// The activity of any number of vectors, without their order.
struct BulkActivity {
    struct Trains {
        std::int64_t count = 0;
        PulseActivity sum;
    };

    std::map<std::int32_t, std::int64_t> reads;  ///< By attempts. In an update, the transfers'.
    double load_per_attempt = 0.0;
    Trains updates;
    Trains writes;
    std::int64_t clipped = 0;  ///< Outputs, of all those reads.
};

/// Timing mode's source of activity for one array: stated rates in place of values.
class AssumedActivity : public ActivitySource {
public:
    /// `parameters` must outlive it.
    AssumedActivity(const BlockShape& shape, const AnalogParameters& parameters,
                    const AssumedRates& rates);

    /// Makes it number `index` of `arrays` that take equally many vectors. Their remainders are
    /// then spread evenly, so that together they round once: 64 single reads at 0.69 make 44
    /// retries.
    void stagger(std::int64_t index, std::int64_t arrays);
    void set_vectors_per_step(std::int64_t vectors) override;

    void read(ReadDirection direction, const BurstPosition& burst, Vectors<const float> inputs,
              Vectors<float> outputs, std::vector<ReadActivity>& activity) override;
    void update(const BurstPosition& burst, Vectors<const float> x, Vectors<const float> d,
                double learning_rate, UpdateActivity& activity) override;
    void end_step(std::int64_t step, UpdateActivity& activity) override;

    /// Each adds to `bulk` what the calls above would give, in a time that does not grow with it.
    /// They leave out the refreshes of one-sided cells.
    void read_in_bulk(ReadDirection direction, std::int64_t vectors, BulkActivity& bulk);
    void update_in_bulk(std::int64_t vectors, BulkActivity& bulk);
    void end_steps_in_bulk(Range steps, BulkActivity& bulk);

    /// Steps from one transfer to the next, as a fraction in lowest terms. Its numerator is 0 if
    /// none falls within `steps` more steps.
    struct Period {
        std::int64_t steps = 0;
        std::int64_t transfers = 1;
    };
    [[nodiscard]] Period transfer_cycle(std::int64_t first_step, std::int64_t steps) const;
    /// A bound on what the retries, skips and slots that are too rare to show within `steps` steps
    /// add to a phase, as a share of its time. Infinite if there is no bound.
    [[nodiscard]] double unseen_share(ReadDirection direction, double steps) const;
    [[nodiscard]] double unseen_share_of_updates(double steps) const;

private:
    struct ReadRemainders {
        Remainder retries;
        Remainder skips;
    };
    struct PulseRemainders {
        Remainder slots;
        Remainder pulses;
    };

    /// The rates of one kind of read, as its managers and DACs leave them.
    struct ReadOdds {
        double skips;    ///< Per vector.
        double retries;  ///< Per vector that is read.
        double load_per_attempt;
    };

    [[nodiscard]] ReadOdds odds_of(const ReadParameters& read, const ReadRates& rates,
                                   std::int64_t cells) const;
    static ReadActivity one_read(const ReadOdds& odds, ReadRemainders& carried);
    static void many_reads(const ReadOdds& odds, std::int64_t count, ReadRemainders& carried,
                           BulkActivity& bulk);
    [[nodiscard]] double train_length(double assumed, const UpdateParameters& update) const;
    [[nodiscard]] double write_length(const UpdateParameters& update) const;
    /// The sums over `count` of them.
    PulseActivity updates(std::int64_t count);
    PulseActivity writes(std::int64_t count, std::int64_t cells, const UpdateParameters& update);
    void refresh(std::size_t after, UpdateActivity& activity);

    BlockShape shape_;
    const AnalogParameters& parameters_;
    AssumedRates rates_;
    const OptimizerTraits& traits_;
    ReadOdds forward_odds_;
    ReadOdds backward_odds_;
    ReadOdds transfer_odds_;
    std::int64_t vectors_per_step_ = 1;
    std::int64_t transfer_period_ = 0;
    std::int64_t since_transfer_ = 0;
    ReadRemainders forward_;
    ReadRemainders backward_;
    ReadRemainders transfer_;
    PulseRemainders updates_;
    PulseRemainders writes_;
    PulseRemainders refreshes_;
    RefreshClock refresh_clock_{parameters_};
};

}  // namespace crosstile
