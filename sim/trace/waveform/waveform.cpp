#include "sim/trace/waveform/waveform.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "sim/io/text.h"

namespace crosstile {
namespace {

/// A resource's signals, in the order of their numbers.
enum ResourceSignal : std::uint32_t { busy_signal, waiting_signal, layer_signal, phase_signal };

std::string code_of(std::uint32_t id) {
    std::string code;
    for (constexpr std::uint32_t printable_count = 94; code.empty() || id > 0;
         id /= printable_count) {
        code += static_cast<char>('!' + id % printable_count);
    }
    return code;
}

/// Viewers split names at spaces, dots and brackets.
std::string identifier(std::string name) {
    std::replace_if(
        name.begin(), name.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; },
        '_');
    return name;
}

/// "chip0_cluster3_tile1" is in the scopes chip0, cluster3 and tile1.
std::vector<std::string> scopes_of(std::string name) {
    std::vector<std::string> scopes;
    while (name.starts_with("chip") || name.starts_with("cluster") || name.starts_with("board")) {
        const std::size_t end = name.find('_');
        if (end == std::string::npos) {
            break;
        }
        scopes.push_back(name.substr(0, end));
        name.erase(0, end + 1);
    }
    for (const std::string& part : split(name, '.')) {
        scopes.push_back(identifier(part));
    }
    return scopes;
}

}  // namespace

Waveform::Waveform(const std::filesystem::path& file, const Graph& graph)
    : output_(file),
      body_(std::tmpfile(), std::fclose),
      graph_(graph),
      by_layer_(graph.layers.size()),
      matvecs_(add({{}, "matvecs", 64})),
      energy_(add({{}, "dynamic_energy_j", 0})) {
    if (!body_) {
        throw std::runtime_error(file.string() + ": cannot make a scratch file for it");
    }
}

Waveform::SignalId Waveform::add(Signal signal) {
    // Viewers show a name without its scopes, so the innermost one becomes part of it.
    if (!signal.scopes.empty()) {
        signal.name = signal.scopes.back() + "_" + signal.name;
        signal.scopes.pop_back();
    }
    signals_.push_back(std::move(signal));
    return static_cast<SignalId>(signals_.size() - 1);
}

Waveform::SignalId Waveform::signals_of(ResourceId id, const Resource& resource) {
    by_resource_.resize(std::max<std::size_t>(by_resource_.size(), id + 1));
    if (!by_resource_[id]) {
        const std::vector<std::string> scopes = scopes_of(resource.name);
        by_resource_[id] = add({scopes, "busy", 1});
        add({scopes, "waiting", 32});
        add({scopes, "layer", 32, false});
        add({scopes, "phase", 2, false});
    }
    return by_resource_[id].value_or(0);
}

Waveform::SignalId Waveform::signal_of(std::uint32_t layer, Phase phase) {
    std::optional<SignalId>& signal = by_layer_[layer][phase];
    if (!signal) {
        // The number is the one that `layer` signals show, and keeps two odd names apart.
        const std::string digits = std::to_string(graph_.layers.size() - 1);
        signal = add({{"layers", fmt::format("l{:0{}}_{}", layer, digits.size(),
                                             identifier(graph_.layers[layer].name))},
                      std::string(name_of(phase)),
                      1});
    }
    return signal.value_or(0);
}

void Waveform::change(Ticks time, SignalId signal, double amount) {
    changes_.push({time, changes_made_++, signal, amount});
}

void Waveform::hold(Ticks begin, Ticks end, SignalId signal) {
    if (begin < end) {
        change(begin, signal, 1);
        change(end, signal, -1);
    }
}

void Waveform::collect(const Booking& event, const Resource& resource) {
    write_changes_before(now);
    const Service& service = event.service;
    const SignalId first = signals_of(event.resource, resource);
    hold(service.start, service.end, first + busy_signal);
    hold(service.arrival, service.start, first + waiting_signal);
    change(service.start, first + layer_signal, event.tag.layer);
    change(service.start, first + phase_signal, static_cast<int>(event.tag.phase));
    hold(service.start, service.end, signal_of(event.tag.layer, event.tag.phase));
    for (const Tally& tally : event.usage.tallies()) {
        if (tally.what == Count::matvecs && tally.amount > 0) {
            change(service.end, matvecs_, static_cast<double>(tally.amount));
        }
    }
    const Joules energy = event.energy();
    change(service.end, energy_, energy.value());
}

std::string Waveform::value_line(SignalId id, double value) const {
    const int bits = signals_[id].bits;
    const auto whole = static_cast<std::uint64_t>(value);
    return bits == 0   ? fmt::format("r{:.12g} {}\n", value, code_of(id))
           : bits == 1 ? fmt::format("{}{}\n", whole, code_of(id))
                       : fmt::format("b{:b} {}\n", whole, code_of(id));
}

void Waveform::write_changes_before(Ticks time) {
    std::vector<SignalId> touched;
    while (!changes_.empty() && changes_.top().time < time) {
        const Ticks instant = changes_.top().time;
        touched.clear();
        for (; !changes_.empty() && changes_.top().time == instant; changes_.pop()) {
            Signal& signal = signals_[changes_.top().signal];
            signal.value = changes_.top().amount + (signal.is_sum ? signal.value : 0);
            touched.push_back(changes_.top().signal);
        }
        std::string lines;
        for (const SignalId id : touched) {
            Signal& signal = signals_[id];
            // Transactions overlap in a pipelined unit, and its wire is high while any is in it.
            const double value = signal.bits == 1 ? std::min(signal.value, 1.0) : signal.value;
            if (std::exchange(signal.shown, value) != value) {
                lines += value_line(id, value);
            }
        }
        if (!lines.empty()) {
            // The header has opened time 0.
            std::fputs((instant == 0 ? lines : fmt::format("#{}\n{}", instant, lines)).c_str(),
                       body_.get());
        }
    }
}

std::string Waveform::header() const {
    std::string text =
        "$version Crosstile $end\n"
        "$comment phase is 0 for forward, 1 for backward and 2 for update $end\n"
        "$timescale 1 ps $end\n$scope module machine $end\n";
    std::vector<SignalId> order(signals_.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](SignalId a, SignalId b) {
        return signals_[a].scopes < signals_[b].scopes;
    });
    std::vector<std::string> open;
    const auto enter = [&](const std::vector<std::string>& scopes) {
        while (open.size() > scopes.size() ||
               !std::equal(open.begin(), open.end(), scopes.begin())) {
            open.pop_back();
            text += "$upscope $end\n";
        }
        while (open.size() < scopes.size()) {
            open.push_back(scopes[open.size()]);
            text += fmt::format("$scope module {} $end\n", open.back());
        }
    };
    std::string initial;
    for (const SignalId id : order) {
        const Signal& signal = signals_[id];
        enter(signal.scopes);
        text += fmt::format("$var {} {} {} {} $end\n",
                            signal.bits == 0   ? "real"
                            : signal.bits == 1 ? "wire"
                                               : "integer",
                            signal.bits == 0 ? 64 : signal.bits, code_of(id), signal.name);
        initial += value_line(id, 0);
    }
    enter({});
    return text + "$upscope $end\n$enddefinitions $end\n#0\n$dumpvars\n" + initial + "$end\n";
}

void Waveform::commit() {
    write_changes_before(UINT64_MAX);
    if (std::fflush(body_.get()) != 0 || std::ferror(body_.get()) != 0) {
        throw std::runtime_error("--vcd: cannot write the scratch file");
    }
    std::rewind(body_.get());
    output_.stream() << header();
    std::vector<char> block(65536);
    while (const std::size_t bytes = std::fread(block.data(), 1, block.size(), body_.get())) {
        output_.stream().write(block.data(), static_cast<std::streamsize>(bytes));
    }
    output_.commit();
}

}  // namespace crosstile
