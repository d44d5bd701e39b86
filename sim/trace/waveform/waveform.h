#pragma once

#include <cstdio>
#include <memory>
#include <queue>

#include "sim/io/files.h"
#include "sim/network/graph/graph.h"
#include "sim/trace/ledger.h"

namespace crosstile {

/// A value change dump of what each resource and each layer does. Its memory does not grow with
/// the run: changes go to a scratch file, since the header must name every signal first.
class Waveform : public Collector {
public:
    Waveform(const std::filesystem::path& file, const Graph& graph);

    void collect(const Booking& event, const Resource& resource) override;
    void commit();

private:
    using SignalId = std::uint32_t;

    struct Signal {
        std::vector<std::string> scopes;
        std::string name;
        int bits;  ///< 0 for a real number.
        bool is_sum = true;
        double value = 0;
        double shown = 0;
    };
    /// A sum changes by `amount`; any other signal becomes it.
    struct Change {
        Ticks time;
        std::uint64_t order;
        SignalId signal;
        double amount;

        bool operator<(const Change& other) const {
            return std::tie(time, order) > std::tie(other.time, other.order);
        }
    };

    SignalId add(Signal signal);
    SignalId signals_of(ResourceId id, const Resource& resource);
    SignalId signal_of(std::uint32_t layer, Phase phase);
    void change(Ticks time, SignalId signal, double amount);
    void hold(Ticks begin, Ticks end, SignalId signal);
    void write_changes_before(Ticks time);
    [[nodiscard]] std::string value_line(SignalId id, double value) const;
    [[nodiscard]] std::string header() const;

    OutputFile output_;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> body_;
    const Graph& graph_;
    std::vector<Signal> signals_;
    std::vector<std::optional<SignalId>> by_resource_;
    std::vector<PerEnum<Phase, std::optional<SignalId>>> by_layer_;
    std::priority_queue<Change> changes_;
    std::uint64_t changes_made_ = 0;
    SignalId matvecs_;
    SignalId energy_;
};

}  // namespace crosstile
