#include "sim/values/checkpoint.h"

#include <fmt/format.h>
#include <zlib.h>

#include <cstring>

#include "sim/compile/mapping_file.h"
#include "sim/cost/pricing.h"
#include "sim/io/files.h"
#include "sim/io/text.h"
#include "sim/values/identity.h"

// A checkpoint is a line of JSON, then the network's state as bytes, then a CRC-32 of both.

namespace crosstile {
namespace {

class Writer : public Archive {
public:
    std::string text;

private:
    void bytes(void* data, std::size_t size) override {
        text.append(static_cast<const char*>(data), size);
    }
    std::size_t length(std::size_t count, std::size_t /*element_size*/) override {
        bytes(&count, sizeof(count));
        return count;
    }
};

class Reader : public Archive {
public:
    Reader(std::string_view text, std::string file) : left_(text), file_(std::move(file)) {}

    void require(bool holds) const {
        if (!holds) {
            throw InputError({file_}, "its stored state does not fit this workload's parameters");
        }
    }
    [[nodiscard]] bool is_at_end() const { return left_.empty(); }

private:
    void bytes(void* data, std::size_t size) override {
        require(size <= left_.size());
        std::memcpy(data, left_.data(), size);
        left_.remove_prefix(size);
    }
    // A list that has a length already must keep it.
    std::size_t length(std::size_t count, std::size_t element_size) override {
        std::size_t stored = 0;
        bytes(&stored, sizeof(stored));
        require(count > 0 ? stored == count : stored <= left_.size() / element_size);
        return stored;
    }

    std::string_view left_;
    std::string file_;
};

std::uint32_t checksum_of(std::string_view text) {
    return static_cast<std::uint32_t>(
        crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

/// Copies fields to JSON or back, by name, so that a later release may add to them.
struct Fields {
    Json& json;
    bool is_loading;
    const Meters& meters;

    [[nodiscard]] Fields in(Json& inner) const { return {inner, is_loading, meters}; }

    template <typename Plain>
    void operator()(std::string_view name, Plain& value) const {
        if (!is_loading) {
            json[std::string(name)] = value;
        } else if (json.contains(name)) {
            value = json[std::string(name)].get<Plain>();
        }
    }
    template <typename Kind>
    void operator()(std::string_view name, Quantity<Kind>& quantity) const {
        double value = quantity.value();
        (*this)(name, value);
        quantity = Quantity<Kind>(value);
    }
    template <typename Plain>
    void operator()(std::string_view name, std::optional<Plain>& value) const {
        if (is_loading ? json.contains(name) : value.has_value()) {
            Plain held = value.value_or(Plain());
            (*this)(name, held);
            value = held;
        }
    }
    template <typename Enum, typename Value>
    void operator()(std::string_view name, PerEnum<Enum, Value>& values) const {
        for (const Enum key : every<Enum>()) {
            in(json[std::string(name)])(name_of(key), values[key]);
        }
    }
    void operator()(std::string_view name, ItemUse& use) const {
        std::array<double, 2> pair{use.events, use.rounds};
        (*this)(name, pair);
        use = {pair[0], pair[1]};
    }
    void operator()(std::string_view name, PhaseSums& sums) const {
        const Fields own = in(json[std::string(name)]);
        own("counts", sums.counts);
        own("latency", sums.latency);
        own("busy", sums.busy);
        own("queued", sums.queued);
        // The meters are priced anew, so a stored energy counts only where there are none.
        own(is_loading && !own.json.contains("items") ? "energy" : "unmetered", sums.unmetered);
        sums.meters.resize(meters.rows().size());
        for (std::size_t row = 0; row < sums.meters.size(); ++row) {
            own.in(own.json["items"])(meters.rows()[row].spec.name, sums.meters[row]);
        }
    }
    template <typename Item, typename Visit>
    void each(const std::string& name, std::vector<Item>& items, Visit visit) const {
        items.resize(is_loading ? json[name].size() : items.size());
        for (std::size_t index = 0; index < items.size(); ++index) {
            visit(in(json[name][index]), items[index]);
        }
    }
};

void copy_progress(const Fields& fields, TrainingProgress& progress) {
    Account& account = progress.account;
    fields("steps", account.steps);
    fields("samples", account.samples);
    fields("transactions", account.transactions);
    fields("elapsed", account.elapsed);
    fields("untimed_steps", account.untimed_steps);
    fields("elapsed_variance", account.elapsed_variance);
    fields("whole", account.whole);
    fields("peak_power", account.peak_power);
    // A later release may know more delays.
    std::vector<double> critical(account.critical.values.begin(), account.critical.values.end());
    fields("critical", critical);
    critical.resize(account.critical.values.size());
    std::ranges::copy(critical, account.critical.values.begin());
    fields("has_other_costs", progress.has_other_costs);
    account.ungated = fields.is_loading ? account.elapsed : account.ungated;
    fields("ungated", account.ungated);
    fields.each("domains", account.domains, [](const Fields& own, Account::Domain& spent) {
        own("on", spent.on);
        own("idle", spent.idle);
        own("wakes", spent.wakes);
    });
    fields("loss_sum", progress.loss_sum);
    fields("loss_samples", progress.loss_samples);
    fields("first_loss", progress.first_loss);
    fields.each("layers", account.layers,
                [](const Fields& own, auto& phases) { own("phases", phases); });
    fields.each("resources", account.resources, [](const Fields& own, Account::Use& use) {
        own("occupied", use.occupied);
        own("bytes_read", use.bytes_read);
        own("bytes_written", use.bytes_written);
        own("weight_bytes_read", use.weight_bytes_read);
        own("weight_bytes_written", use.weight_bytes_written);
        own("layer", use.layer);
        own("is_shared", use.is_shared);
    });
    fields.each("curve", progress.curve, [](const Fields& own, CurvePoint& point) {
        own("epoch", point.epoch);
        own("steps", point.steps);
        own("learning_rate", point.learning_rate);
        own("training_loss", point.training_loss);
        own("accuracy", point.test.accuracy);
        own("loss", point.test.loss);
        own("energy", point.energy);
        own("latency", point.latency);
    });
}

/// The format's first readers take these, and do not price the meters.
void add_energies(const Target& target, const Account& account, Json& layers) {
    for (LayerId id = 0; id < account.layers.size(); ++id) {
        for (const Phase phase : every<Phase>()) {
            energy_of(account.layers[id][phase], target.meters_of(id), phase)
                .for_each([&](std::string_view component, Joules energy) {
                    layers[id]["phases"][std::string(name_of(phase))]["energy"]
                          [std::string(component)] = energy.value();
                });
        }
    }
}

/// What decides values beside the config's keys and the stored state.
Json controls_by_parameter(const Graph& graph) {
    Json frozen = Json::array();
    Json settings = Json::object();
    Json ranged = Json::array();
    for (const Parameter& parameter : graph.parameters) {
        const std::string name = printable(parameter.name);
        if (!parameter.trainable && !parameter.is_derived) {
            frozen.push_back(name);
        }
        if (!parameter.settings.empty()) {
            settings[name] = parameter.settings;
        }
        if (!parameter.input_range_file.empty()) {
            ranged.push_back(name);
        }
    }
    return {{"the list of frozen parameters", frozen},
            {"mapping.layers", settings},
            {"the list of input ranges from --weights", ranged}};
}

Json checkpoint_identity(const Target& target, const RunOptions& options) {
    Json json = identity_of(target, "crosstile checkpoint", 1);
    json["config"].update({{"--batch", options.batch},
                           {"--seed", options.seed},
                           {"the training set's size", options.samples_per_epoch.value_or(0)},
                           {"the number of layers", target.graph.layers.size()},
                           {"the mapping's checksum", checksum_of(mapping_text(target))}});
    json["config"].update(controls_by_parameter(target.graph));
    return json;
}

/// Keys that change what a step costs, and never what it computes.
bool is_only_a_cost(const std::string& key) {
    return starts_with_any(key,
                           "technology. tile.leakage tile.other_area tile.control_part crossbar. "
                           "dac. adc. manager. pulse. programming.row_time programming.cell_energy "
                           "endurance. digital. buffer. optimizer_memory. dram. dma. noc. link.") &&
           !starts_with_any(key, "dac.bits dac.encoding dac.stream_bits adc.bits");
}

}  // namespace

void save_checkpoint(const std::filesystem::path& file, const Target& target,
                     const RunOptions& options, const TrainingProgress& progress,
                     NetworkState& state) {
    Json header = checkpoint_identity(target, options);
    TrainingProgress copy = progress;
    copy_progress({header["progress"], false, target.costs.all_meters()}, copy);
    add_energies(target, progress.account, header["progress"]["layers"]);
    Writer writer;
    writer.text = header.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
    state.keep(writer);
    std::uint32_t checksum = checksum_of(writer.text);
    writer(checksum);
    write_file(file, writer.text);
}

TrainingProgress load_checkpoint(const std::filesystem::path& file, const Target& target,
                                 const RunOptions& options, NetworkState& state) {
    const std::string bytes = read_file(file, std::size_t{1} << 36U);
    std::uint32_t checksum = 0;
    const std::string_view body(bytes.data(),
                                bytes.size() - std::min(bytes.size(), sizeof(checksum)));
    std::memcpy(&checksum, bytes.data() + body.size(), bytes.size() - body.size());
    const std::size_t line_end = body.find('\n');
    if (checksum != checksum_of(body) || line_end == std::string::npos) {
        throw InputError(
            {file.string()},
            "expected a checkpoint, but the file is truncated, damaged or of another kind");
    }
    Json header = Json::parse(body.substr(0, line_end), nullptr, false);
    const Json own = checkpoint_identity(target, options);
    check_identity(header, own, file.string());
    // Release 0.1, which had no such key, shipped another default chip.
    const bool may_change_costs = !header["config"].contains("power.gating");
    bool costs_change = false;
    for (const KeyChange& change : changed_keys(header, own)) {
        if (may_change_costs && is_only_a_cost(change.key)) {
            costs_change = true;
        } else if (!starts_with_any(change.key, "simulation. assume.") &&
                   !change.key.ends_with(".curve")) {
            throw InputError({file.string()}, "it was made with other settings: " + change.text);
        }
    }
    TrainingProgress progress{.has_other_costs = costs_change};
    copy_progress({header["progress"], true, target.costs.all_meters()}, progress);
    if (costs_change) {
        progress.account.resources.clear();  // other buffers have other routes, numbered otherwise
    }
    Reader reader(body.substr(line_end + 1), file.string());
    state.keep(reader);
    reader.require(reader.is_at_end());
    return progress;
}

}  // namespace crosstile
