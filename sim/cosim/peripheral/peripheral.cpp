#include "crosstile/peripheral.h"

#include "crosstile/accelerator.h"
#include "crosstile/tile_peripheral.h"
#include "sim/cosim/peripheral/controller.h"
#include "sim/cosim/peripheral/network_engine.h"
#include "sim/cosim/peripheral/tile_engine.h"

namespace crosstile {

Peripheral::Peripheral(const sc_core::sc_module_name& name) : sc_module(name) {}

Peripheral::~Peripheral() = default;

void Peripheral::install(std::unique_ptr<Engine> engine, const PeripheralOptions& options) {
    controller_ = std::make_unique<Controller>(
        "controller", *this, std::move(engine),
        HostDmaSpec{options.dma_burst_bytes, options.dma_is_blocking, options.dma_uses_dmi});
}

const Engine& Peripheral::engine() const { return controller_->engine(); }

const std::string& Peripheral::error_message() const { return controller_->error_message(); }

void Peripheral::before_end_of_elaboration() {
    if (irq.bind_count() == 0) {
        irq.bind(open_irq_);
    }
    if (reset.bind_count() == 0) {
        reset.bind(open_reset_);
    }
}

Accelerator::Accelerator(const sc_core::sc_module_name& name, const std::filesystem::path& config,
                         const AcceleratorOptions& options)
    : Peripheral(name) {
    install(std::make_unique<NetworkEngine>(config, options), options);
}

std::string Accelerator::report() const {
    return static_cast<const NetworkEngine&>(engine()).report();
}

void Accelerator::save_weights(const std::filesystem::path& folder) const {
    static_cast<const NetworkEngine&>(engine()).save_weights(folder);
}

void Accelerator::save_profile(const std::filesystem::path& file) const {
    static_cast<const NetworkEngine&>(engine()).save_profile(file);
}

TilePeripheral::TilePeripheral(const sc_core::sc_module_name& name,
                               const std::filesystem::path& config, const TileOptions& options)
    : Peripheral(name) {
    install(std::make_unique<TileEngine>(config, options), options);
}

}  // namespace crosstile
