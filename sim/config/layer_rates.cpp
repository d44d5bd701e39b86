#include "sim/config/layer_rates.h"

#include <map>

namespace crosstile {

std::string layers_text(LayerKind kind) {
    if (kind == LayerKind::convolution) {
        return "convolutions";
    }
    return kind == LayerKind::sequence ? "linear layers on sequences" : "plain linear layers";
}

std::string measured_rates(const std::string& optimizer, LayerKind kind) {
    using enum LayerKind;
    // From `scripts/bench rates`; docs/config.md has the method.
    static const std::map<std::pair<std::string, LayerKind>, std::string> measured{
        {{"none", convolution}, "retry_rate=0.73 crossbar_load=0.012"},
        {{"none", sequence}, "retry_rate=0 crossbar_load=0.0085"},
        {{"sgd", convolution},
         "retry_rate=0 crossbar_load=0.015 backward_crossbar_load=0.013 train_length=0.73 "
         "pulse_density=0.0027"},
        {{"sgd", sequence},
         "retry_rate=0 crossbar_load=0.025 backward_crossbar_load=0.022 train_length=0.99 "
         "pulse_density=0.0024"},
        {{"tiki_taka", convolution},
         "retry_rate=0 crossbar_load=0.014 backward_crossbar_load=0.013 train_length=0.73 "
         "pulse_density=0.0037 transfer_crossbar_load=0.12 transfer_train_length=13 "
         "transfer_pulse_density=4"},
        {{"tiki_taka", sequence},
         "retry_rate=0 crossbar_load=0.025 backward_crossbar_load=0.022 train_length=0.99 "
         "pulse_density=0.0024 transfer_crossbar_load=0.11 transfer_train_length=12 "
         "transfer_pulse_density=3.9"},
        {{"ttv2", convolution},
         "retry_rate=0.05 crossbar_load=0.032 backward_crossbar_load=0.015 train_length=9.3 "
         "pulse_density=0.24 transfer_crossbar_load=0.24 transfer_train_length=0.95 "
         "transfer_pulse_density=0.49"},
        {{"ttv2", sequence},
         "retry_rate=0 crossbar_load=0.052 backward_crossbar_load=0.033 train_length=5.3 "
         "pulse_density=0.28 transfer_crossbar_load=0.24 transfer_train_length=1 "
         "transfer_pulse_density=0.47"},
        {{"chopped_ttv2", convolution},
         "retry_rate=0 crossbar_load=0.021 backward_crossbar_load=0.015 train_length=21 "
         "pulse_density=0.42 transfer_crossbar_load=0.29 transfer_train_length=0.98 "
         "transfer_pulse_density=0.51"},
        {{"chopped_ttv2", sequence},
         "retry_rate=0 crossbar_load=0.034 backward_crossbar_load=0.025 train_length=7.1 "
         "pulse_density=0.4 transfer_crossbar_load=0.24 transfer_train_length=1 "
         "transfer_pulse_density=0.48"},
        {{"agad", convolution},
         "retry_rate=0 crossbar_load=0.026 backward_crossbar_load=0.014 train_length=5.7 "
         "pulse_density=0.15 transfer_crossbar_load=0.18 transfer_train_length=0.56 "
         "transfer_pulse_density=0.16"},
        {{"agad", sequence},
         "retry_rate=0 crossbar_load=0.028 backward_crossbar_load=0.022 train_length=3.1 "
         "pulse_density=0.17 transfer_crossbar_load=0.18 transfer_train_length=0.72 "
         "transfer_pulse_density=0.13"},
        {{"mixed_precision", convolution},
         "retry_rate=0 crossbar_load=0.015 backward_crossbar_load=0.013 transfer_train_length=1.1 "
         "transfer_pulse_density=0.067"},
        {{"mixed_precision", sequence},
         "retry_rate=0 crossbar_load=0.025 backward_crossbar_load=0.022 transfer_train_length=0.49 "
         "transfer_pulse_density=0.052"},
    };
    const auto found = measured.find({optimizer, kind});
    return found == measured.end() ? "" : found->second;
}

}  // namespace crosstile
