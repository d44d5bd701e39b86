#pragma once

#include "sim/cosim/image/image.h"
#include "sim/run/runner.h"
#include "sim/values/feeding.h"

namespace crosstile {

/// A compiled network on a machine in somebody else's platform. It takes job after job, and gives
/// what one run of `simulate` on all their samples would. Its jobs suspend the calling SC_THREAD;
/// after one has thrown, it is of no further use.
class HostedNetwork {
public:
    struct Targets {
        std::int64_t words = 0;  ///< Of a sample; 0 if it was compiled for inference.
        bool are_labels = false;
    };

    /// `config` and the hooks' machine must outlive it. Throws InputError or OutOfUnits.
    HostedNetwork(const UnpackedImage& image, const Config& config, Mode mode, int threads,
                  const RunHooks& hooks);

    /// Brings PCM devices to the config's first drift time, unless calibration must come first.
    void settle_devices();
    void age(double seconds);
    /// Sample after sample, each with all its outputs.
    std::vector<float> infer(const Split& split);
    /// Returns the mean loss.
    double train(const Split& split, double learning_rate);

    [[nodiscard]] const Graph& graph() const { return graph_; }
    [[nodiscard]] const RunOptions& options() const { return options_; }
    [[nodiscard]] Targets targets() const;
    [[nodiscard]] std::int64_t tiles() const;
    [[nodiscard]] RunReport report() const;
    void clear_account() { account_ = {}; }
    void save_weights(const std::filesystem::path& folder) const;
    void save_profile(const std::filesystem::path& file) const;

private:
    /// One of the network's programs, and the number of its next step, which keys the noise.
    struct Course {
        Runner::Pass* pass = nullptr;
        std::int64_t next_step = 0;
    };
    using Connect = std::function<void(ProgramValues& values, const SampleOrder& order)>;

    [[nodiscard]] bool trains() const { return options_.task == Task::training; }
    void calibrate(const Split& split);
    void run(Course& course, const Split& split, std::int64_t samples, double learning_rate,
             Account& account, const Connect& connect);

    const Config& config_;
    RunOptions options_;
    Graph graph_;
    Runner runner_;
    Course training_;
    Course inference_;
    Account account_;
    bool awaits_calibration_ = false;
    bool is_running_ = false;
    double age_;
};

}  // namespace crosstile
