#include "tests/support/random_network.h"

#include <fmt/format.h>

#include <numeric>

namespace crosstile::test {

RandomNetwork::RandomNetwork(unsigned seed) : random_(seed) {
    channels_ = between(1, 4);
    size_ = between(5, 12);
    input = {channels_, size_, size_};
    yaml = fmt::format("input: [{}, {}, {}]\nlayers:\n", channels_, size_, size_);
    std::string last = convolution("input", 2 * between(1, 6), 1);
    for (std::int64_t blocks = between(1, 4); blocks > 0; --blocks) {
        last = block(last);
    }
    const std::int64_t classes = between(2, 40);
    add("linear", add("flatten", last), fmt::format("out_features: {}", classes));
    matrices.push_back({channels_ * size_ * size_, classes, 1, 1, true});
}

std::int64_t RandomNetwork::between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random_()) % (high - low + 1);
}

std::string RandomNetwork::add(const std::string& type, const std::string& inputs,
                               const std::string& keys) {
    std::string name = fmt::format("n{}", layers_++);
    yaml += fmt::format("  - {{name: {}, type: {}, inputs: [{}], {}}}\n", name, type, inputs, keys);
    return name;
}

std::string RandomNetwork::convolution(const std::string& from, std::int64_t outputs,
                                       std::int64_t stride) {
    const std::int64_t kernel = 2 * between(0, 2) + 1;
    const std::int64_t dilation = between(1, 2);
    const std::int64_t groups = between(0, 2) == 0 ? std::gcd(channels_, outputs) : 1;
    size_ = (size_ - 1) / stride + 1;
    matrices.push_back({kernel * kernel * channels_ / groups, outputs / groups, groups,
                        size_ * size_, from != "input"});
    channels_ = outputs;
    return add(
        "conv2d", from,
        fmt::format(
            "out_channels: {}, kernel: {}, stride: {}, dilation: {}, padding: {}, groups: {}",
            outputs, kernel, stride, dilation, dilation * (kernel / 2), groups));
}

std::string RandomNetwork::block(const std::string& from) {
    const std::int64_t channels = channels_;
    std::string branch = from;
    for (std::int64_t depth = between(1, 3); depth > 0; --depth) {
        branch = convolution(branch, depth == 1 ? channels : 2 * between(1, 6), 1);
        branch = between(0, 3) == 0 ? add("batch_norm", branch) : branch;
        branch = add(between(0, 1) == 0 ? "relu" : "tanh", branch);
    }
    const std::int64_t join = between(0, 4);
    if (join == 0) {  // squeeze and excite: the skip holds a whole sample
        return add("multiply", from + ", " + add("global_avg_pool", branch));
    }
    if (join == 1) {
        channels_ *= 2;
        return convolution(add("concat", branch + ", " + from), 2 * between(1, 6), 2);
    }
    const std::string sum = add("add", branch + ", " + from);
    return join == 2 ? add("avg_pool2d", sum, "kernel: 3, stride: 1, padding: 1") : sum;
}

}  // namespace crosstile::test
