#include "models/analog/optimizer_traits.h"
#include "models/kinds/built_in.h"
#include "models/kinds/tiles/array_pipeline.h"

namespace crosstile {
namespace {

struct AnalogArrays : TileState {
    ArrayPipeline weights;
    ArrayPipeline fast;  ///< Idle unless the optimizer has one.
};

struct AnalogCircuits {
    explicit AnalogCircuits(const TileSetup& setup)
        : spec(setup.spec),
          traits(traits_of(setup.analog.optimizer)),
          reads_both(reads_fast_array(setup.analog.optimizer)),
          forward(for_read(setup, setup.analog.forward, spec.forward, Phase::forward),
                  spec.columns),
          backward(for_read(setup, setup.analog.backward, spec.backward, Phase::backward),
                   spec.rows),
          transfer(for_update(setup), spec.columns),
          writes(for_update(setup)),
          refresh(setup.analog.unit_cell.refreshes()
                      ? for_read(setup, setup.analog.forward, spec.forward, Phase::update)
                      : for_update(setup),
                  spec.columns) {}

    static CircuitSetup for_read(const TileSetup& setup, const ReadParameters& read,
                                 const ReadCosts& costs, Phase phase) {
        return {setup.spec, setup.analog, read, costs, phase, setup.meters};
    }
    static CircuitSetup for_update(const TileSetup& setup) {
        return for_read(setup, setup.analog.optimizer.transfer_forward, setup.spec.transfer,
                        Phase::update);
    }

    TileSpec spec;
    OptimizerTraits traits;
    bool reads_both;
    ReadDesign forward;
    ReadDesign backward;
    ReadDesign transfer;
    WriteDesign writes;
    ReadDesign refresh;  ///< The forward circuits, as a part of the update.
};

/// One job on its way through a tile's arrays.
class AnalogJob {
public:
    AnalogJob(const AnalogCircuits& circuits, const TileRequest& request, AnalogArrays& arrays,
              Usage& usage)
        : circuits_(circuits),
          request_(request),
          shape_(request.job.shape),
          arrays_(arrays),
          usage_(usage),
          timing_{circuits.spec},
          end_(request.arrival) {}

    TileSpan serve() {
        const std::int64_t rows = shape_.used_rows();
        const std::int64_t columns = shape_.used_columns();
        switch (request_.job.operation) {
            case TileOperation::forward:
                read({circuits_.forward, rows, columns, false}, request_.reads,
                     circuits_.reads_both);
                break;
            case TileOperation::backward:
                read({circuits_.backward, columns, rows, true}, request_.reads,
                     circuits_.reads_both);
                break;
            case TileOperation::compensate:
                read({circuits_.forward, rows, columns, false},
                     request_.job.activity->transfer_reads, false);
                break;
            case TileOperation::update:
                update(*request_.job.activity);
                break;
            case TileOperation::write_back:
                for (const PulseActivity& train : request_.job.activity->transfer_writes) {
                    write_line(request_.arrival, train);
                }
                for (const RefreshActivity& line : request_.job.activity->refreshes) {
                    refresh(line);
                }
                break;
            case TileOperation::program:
                usage_.add(circuits_.writes.programming, shape_.cells(), rows);
                end_ = arrays_.weights.write(timing_, request_.arrival,
                                             rows * circuits_.spec.programming.row_time);
                break;
            case TileOperation::unload:
                throw std::logic_error("an analog tile sums no gradients to hand out");
        }
        if (refresh_reads_) {
            refresh_reads_->book(usage_);
            book_trains(refresh_writes_, 1 + shape_.columns, circuits_.writes.weight_pulses);
        }
        book_trains(line_writes_, line_write_lines(), circuits_.writes.weight_pulses);
        return {std::min(timing_.start, end_), end_};
    }

private:
    void read(ReadRun run, const std::vector<ReadActivity>& reads, bool reads_both) {
        for (std::size_t index = 0; index < reads.size(); index += reads_both ? 2 : 1) {
            end_ = arrays_.weights.read(timing_, request_.arrival, reads[index], run);
            if (reads_both) {
                end_ = std::max(
                    end_, arrays_.fast.read(timing_, request_.arrival, reads[index + 1], run));
                end_ = arrays_.weights.merge(timing_, end_, run);
            }
        }
        run.book(usage_);
    }

    void update(const UpdateActivity& activity) {
        const bool has_fast = circuits_.traits.has_fast_array;
        const std::int64_t lines = shape_.rows + shape_.columns;
        const WriteDesign::Efforts& ahead = circuits_.writes.efforts(lines);
        std::optional<ReadRun> transfers;
        PulseActivity sum;
        std::size_t next = 0;
        auto line = activity.refreshes.begin();
        for (std::size_t index = 0; index < activity.updates.size(); ++index) {
            fire(has_fast ? arrays_.fast : arrays_.weights, request_.arrival,
                 activity.updates[index], &ahead, sum);
            for (; line != activity.refreshes.end() && line->after == index; ++line) {
                refresh(*line);
            }
            for (; next < activity.transfer_after.size() && activity.transfer_after[next] == index;
                 ++next) {
                if (!transfers) {
                    transfers.emplace(circuits_.transfer, shape_.rows, shape_.columns, false);
                }
                const Ticks read = arrays_.fast.read(timing_, request_.arrival,
                                                     activity.transfer_reads[next], *transfers);
                end_ = std::max(end_, read);
                if (circuits_.traits.digital_matrices == 0) {  // or a core filters it first
                    write_line(read, activity.transfer_writes[next]);
                }
            }
        }
        usage_.add(ahead.optimizer.usage, std::ssize(activity.updates));
        usage_.add(ahead.management.usage, std::ssize(activity.updates));
        book_trains(sum, lines,
                    has_fast ? circuits_.writes.fast_pulses : circuits_.writes.weight_pulses);
        if (transfers) {
            transfers->book(usage_);
        }
    }

    /// Reads both devices of a line's one-sided pairs, and rewrites those that are nearly full.
    void refresh(const RefreshActivity& line) {
        ReadRun& run = refresh_reads_ ? *refresh_reads_
                                      : refresh_reads_.emplace(circuits_.refresh, shape_.rows,
                                                               shape_.columns, false);
        arrays_.weights.read(timing_, request_.arrival, line.plus, run);
        end_ = std::max(end_, arrays_.weights.read(timing_, request_.arrival, line.minus, run));
        usage_.count(Count::transfer_matvecs, 2);
        if (line.write.slots > 0 || line.write.pulses > 0) {
            fire(arrays_.weights, end_, line.write, nullptr, refresh_writes_);
        }
        usage_.count(Count::transfer_updates, 1);
    }

    /// One line is selected, and the lines across it carry the values.
    [[nodiscard]] std::int64_t line_write_lines() const {
        return 1 + (circuits_.traits.has_fast_array ? shape_.columns : shape_.rows);
    }
    void write_line(Ticks arrival, const PulseActivity& train) {
        fire(arrays_.weights, arrival, train, nullptr, line_writes_);
    }

    void fire(ArrayPipeline& array, Ticks arrival, const PulseActivity& train,
              const WriteDesign::Efforts* ahead, PulseActivity& sum) {
        sum = {sum.slots + train.slots, sum.pulses + train.pulses};
        end_ = std::max(end_, array.write(timing_, arrival,
                                          train.slots * circuits_.spec.pulse.slot_time, ahead));
    }

    void book_trains(const PulseActivity& sum, std::int64_t lines, Meter pulses) {
        if (sum.slots > 0 || sum.pulses > 0) {
            usage_.add(circuits_.writes.line_slots, sum.slots * lines, sum.slots);
            usage_.add(pulses, sum.pulses);
            usage_.count(Count::pulses, sum.pulses);
        }
    }

    const AnalogCircuits& circuits_;
    const TileRequest& request_;
    const BlockShape& shape_;
    AnalogArrays& arrays_;
    Usage& usage_;
    ArrayPipeline::Timing timing_;
    Ticks end_;
    PulseActivity line_writes_;
    std::optional<ReadRun> refresh_reads_;
    PulseActivity refresh_writes_;
};

/// A crossbar of devices with its periphery and, for the Tiki-Taka family, a fast array beside it.
class AnalogTileModel : public TileModel {
public:
    void add_keys(KeyList& keys) override {
        keys.use({"tile.leakage", "tile.leakage_per_mm2", "tile.turn_vectors", "tile.other_area",
                  "crossbar.", "dac.", "adc.", "manager.", "pulse.", "programming.row_time",
                  "programming.cell_energy", "endurance.", "forward.", "backward.", "update.",
                  "device."});
        // All of `assume.*` but the experts' skew, which holds for any tile.
        for (const std::string read : {"", "backward_", "transfer_"}) {
            keys.use({"assume." + read + "retry_rate", "assume." + read + "zero_share",
                      "assume." + read + "crossbar_load"});
        }
        for (const std::string write : {"", "transfer_", "refresh_"}) {
            keys.use({"assume." + write + "train_length", "assume." + write + "pulse_density"});
        }
        keys.use({"assume.by_layer_kind"});
    }

    [[nodiscard]] TileDesign design(const TileSetup& setup) const override {
        const auto circuits = std::make_shared<const AnalogCircuits>(setup);
        PerComponent<Watts> cells;
        cells[Component::crossbar] = setup.spec.cell_leakage;
        return {.serve =
                    [circuits](const TileRequest& request, TileState& state, Usage& usage) {
                        return AnalogJob(*circuits, request, static_cast<AnalogArrays&>(state),
                                         usage)
                            .serve();
                    },
                .read_interval =
                    [circuits](const BlockShape& shape) {
                        return circuits->forward.efforts(shape.used_rows(), shape.used_columns())
                            .interval;
                    },
                .footprint = footprint_of(*circuits, has_optimizer(setup.analog)),
                .make_state = [] { return std::make_unique<AnalogArrays>(); },
                .of_volatile_cells = cells};
    }

private:
    /// A circuit must be large enough for each kind of read that uses it.
    static PerComponent<Footprint> footprint_of(const AnalogCircuits& circuits, bool trains) {
        PerEnum<Component, Footprint> periphery;
        circuits.forward.add_footprints(periphery);
        if (trains) {
            circuits.backward.add_footprints(periphery);
        }
        if (circuits.traits.has_fast_array) {
            circuits.transfer.add_footprints(periphery);
        }
        PerComponent<Footprint> all(circuits.spec.footprint);
        all[Component::dac] = periphery[Component::dac];
        all[Component::adc] = periphery[Component::adc];
        all[Component::management] += periphery[Component::management];
        all[Component::update] += circuits.writes.optimizer_footprint();
        return all;
    }
};

}  // namespace

void add_analog(Kinds<TileModel>& kinds) { kinds.add<AnalogTileModel>("analog"); }

}  // namespace crosstile
