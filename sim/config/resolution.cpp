#include "sim/config/resolution.h"

#include <cmath>

#include "models/base/arithmetic.h"
#include "sim/config/refusal.h"

namespace crosstile {

std::int64_t charged_bits(double res, std::int64_t bits) {
    if (res <= 0.0) {
        return bits;
    }
    const double steps = res > 1.0 ? res : 1.0 / res;
    // The margin lets a resolution written with few digits, such as 0.00196, mean its bits.
    return static_cast<std::int64_t>(std::ceil(std::log2(steps * (1.0 - 1e-9) + 2.0 - 0.49)));
}

std::int64_t bits_per_pass(const AnalogParameters& analog, const ReadParameters& read) {
    return dac_of(analog).bits_per_pass(analog, read);
}

std::int64_t optimizer_bytes_per_tile(const Config& config, Task task) {
    const Hardware& keys = config.hardware;
    const std::int64_t matrices =
        task == Task::training ? traits_of(config.analog.optimizer).digital_matrices : 0;
    std::int64_t bytes =
        ceil_div(matrices * keys.tile_rows * keys.tile_columns * keys.state_bits, 8);
    for (const TileType& type : config.tile_types) {
        bytes = std::max(bytes, optimizer_bytes_per_tile(*type.config, task));
    }
    return bytes;
}

AnalogParameters analog_parameters(const Config& config, Task task) {
    AnalogParameters analog = config.analog;
    if (task == Task::inference) {
        analog.optimizer.kind = OptimizerKind::none;
    } else if (has_digital_tiles(analog)) {
        analog.optimizer.kind = OptimizerKind::sgd;
    }
    return analog;
}

Config with_converters(Config config, std::optional<std::int64_t> dac_bits,
                       std::optional<std::int64_t> adc_bits) {
    for (ReadParameters* read : {&config.analog.forward, &config.analog.backward,
                                 &config.analog.optimizer.transfer_forward}) {
        if (dac_bits) {
            read->inp_bits = *dac_bits;
            read->inp_res = 1 / (std::exp2(*dac_bits) - 2);
        }
        read->out_res = adc_bits ? 1 / (std::exp2(*adc_bits) - 2) : read->out_res;
    }
    return config;
}

void check_task(const Config& config, Task task) {
    if (task != Task::training) {
        return;
    }
    refuse_key_if(!has_optimizer(config.analog) && !has_digital_tiles(config.analog), config,
                  "optimizer.kind",
                  "training needs an optimizer, but it is none; set one, or use --task inference");
    refuse_key_if(model_of(config.analog.device).drifts(), config, "device.kind",
                  config.kinds.device.names()[static_cast<std::size_t>(config.analog.device.kind)] +
                      " models inference only, and has no response to pulses");
    refuse_key_if(!tile_of(config.analog).trains(), config, "tile.kind",
                  config.kinds.tile.names()[config.kinds.tile.index] + " models inference only");
    refuse_key_if(config.analog.weights.weight_slices > 1, config, "mapping.weight_slices",
                  "training cannot slice weights, because pulses do not carry between slices");
    refuse_key_if(config.mapping.replication == Replication::automatic, config,
                  "mapping.replication",
                  "training cannot replicate layers, because the copies would drift apart");
    refuse_key_if(config.mapping.shares_tiles, config, "mapping.share_tiles",
                  "training on shared tiles is not modelled");
    for (const TileType& type : config.tile_types) {
        check_task(*type.config, task);
    }
}

}  // namespace crosstile
