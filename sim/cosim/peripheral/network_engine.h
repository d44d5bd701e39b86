#pragma once

#include "crosstile/accelerator.h"
#include "sim/cosim/peripheral/engine.h"
#include "sim/cosim/peripheral/hosted_network.h"

namespace crosstile {

/// The accelerator's commands: it moves buffers, and hands them to the loaded network.
class NetworkEngine : public Engine {
public:
    NetworkEngine(const std::filesystem::path& file, const AcceleratorOptions& options);

    [[nodiscard]] std::uint32_t id() const override { return CROSSTILE_ID_ACCELERATOR; }
    void run(HostJob& job) override;
    [[nodiscard]] EngineState state() const override;
    void clear_counters() override;
    void abort() override;
    void unload() override;

    [[nodiscard]] std::string report() const;
    void save_weights(const std::filesystem::path& folder) const;
    void save_profile(const std::filesystem::path& file) const;

private:
    void load(HostJob& job);
    void infer(HostJob& job);
    void train(HostJob& job);
    HostedNetwork& network();
    Split read_samples(HostJob& job);

    [[nodiscard]] const HostedNetwork& loaded() const;

    int threads_;
    std::filesystem::path profile_;
    Machine machine_;
    std::unique_ptr<HostedNetwork> network_;
    std::optional<RunReport> report_;
    double loss_ = 0;
};

}  // namespace crosstile
