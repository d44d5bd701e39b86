#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace crosstile::test {

/// A seeded residual network as YAML, with its matrices worked out apart from the simulator.
struct RandomNetwork {
    struct Matrix {
        std::int64_t rows;
        std::int64_t columns;
        std::int64_t groups;
        std::int64_t vectors;
        bool sends_gradient;
    };

    explicit RandomNetwork(unsigned seed);

    std::int64_t between(std::int64_t low, std::int64_t high);

    std::string yaml;
    std::vector<std::int64_t> input;
    std::vector<Matrix> matrices;

private:
    std::string add(const std::string& type, const std::string& inputs,
                    const std::string& keys = "");
    std::string convolution(const std::string& from, std::int64_t outputs, std::int64_t stride);
    std::string block(const std::string& from);

    std::mt19937 random_;
    std::int64_t channels_ = 1;
    std::int64_t size_ = 1;
    int layers_ = 0;
};

}  // namespace crosstile::test
