#include "sim/config/chosen_kinds.h"

#include "sim/config/config.h"
#include "sim/config/inference_keys.h"
#include "sim/config/unit_cell_keys.h"

namespace crosstile {

std::shared_ptr<const Registry> shared_registry(const Registry* registry) {
    static const auto built_in = std::make_shared<const Registry>();
    return registry == nullptr ? built_in : std::make_shared<const Registry>(*registry);
}

void settle_kinds(Config& config) {
    const auto settle = [&](const std::string& prefix, auto& choice, auto kind,
                            const auto&... shared) {
        const auto* model = choice.settle(kind);
        try {
            model->check(shared...);
        } catch (const KeyError& error) {
            throw InputError(config.origin_of(prefix + error.key),
                             prefix + error.key + ": " + error.what());
        }
        return model;
    };
    const auto settle_managers = [&](const std::string& prefix, ChosenKinds::Managers& managers,
                                     ReadParameters& read) {
        read.noise_manager = settle(prefix, managers.noise, read.noise_management, read);
        read.bound_manager = settle(prefix, managers.bound, read.bound_management, read);
    };
    ChosenKinds& kinds = config.kinds;
    AnalogParameters& analog = config.analog;
    OptimizerParameters& optimizer = analog.optimizer;
    choose_statistics(config);
    analog.tile = settle("", kinds.tile, kinds.tile.index);
    analog.tile->set_numerics(analog);
    analog.dac = settle("dac.", kinds.dac, analog.encoding, analog);
    analog.adc = settle("adc.", kinds.adc, kinds.adc.index);
    settle_managers("forward.", kinds.forward, analog.forward);
    settle_managers("backward.", kinds.backward, analog.backward);
    settle_managers("optimizer.transfer_forward.", kinds.transfer, optimizer.transfer_forward);
    analog.device.model = settle("device.", kinds.device, analog.device.kind, analog.device);
    settle_drift(config);
    optimizer.fast_device.model = settle("optimizer.fast_device.", kinds.fast_device,
                                         optimizer.fast_device.kind, optimizer.fast_device);
    optimizer.model = settle("optimizer.", kinds.optimizer, optimizer.kind, optimizer);
    settle_unit_cells(config);
    settle("buffer.", kinds.local_buffer, kinds.local_buffer.index);
    settle("buffer.global_", kinds.global_buffer, kinds.global_buffer.index);
    settle("optimizer_memory.", kinds.optimizer_memory, kinds.optimizer_memory.index);
    settle("dram.", kinds.dram, kinds.dram.index);
    settle("noc.", kinds.noc, kinds.noc.index);
    settle("link.", kinds.link, kinds.link.index);
}

}  // namespace crosstile
