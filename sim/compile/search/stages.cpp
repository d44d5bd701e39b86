#include "sim/compile/search/stages.h"

#include <algorithm>
#include <cmath>
#include <queue>
#include <span>

namespace crosstile {
namespace {

/// Bounds the work on very deep networks. A longer stage is then cut in two.
constexpr std::size_t most_layers_of_stage = 256;

/// Copies the slowest layer for as long as it can get a copy. Returns its time.
double copy_slowest(std::span<StagedLayer> stage, std::int64_t tiles) {
    std::priority_queue<std::pair<double, std::size_t>> times;
    for (std::size_t index = 0; index < stage.size(); ++index) {
        stage[index].copies = 1;
        tiles -= stage[index].blocks;
        times.emplace(stage[index].time, index);
    }
    while (true) {
        const auto [time, index] = times.top();
        StagedLayer& layer = stage[index];
        if (layer.copies >= layer.most_copies || layer.blocks > tiles) {
            return time;
        }
        times.pop();
        tiles -= layer.blocks;
        times.emplace(layer.time / static_cast<double>(++layer.copies), index);
    }
}

}  // namespace

void plan_stages(std::vector<StagedLayer>& layers, std::int64_t tiles, double overhead) {
    double of_stage = 0;
    for (StagedLayer& layer : layers) {
        of_stage += overhead * layer.time;
        layer.starts_stage = false;
    }
    const auto stage_of = [&layers](std::size_t begin, std::size_t end) {
        return std::span(layers).subspan(begin, end - begin);
    };
    // By the count of layers from the first: their least time, and where its last stage begins.
    std::vector<double> least(layers.size() + 1, HUGE_VAL);
    std::vector<std::size_t> last_begin(layers.size() + 1, 0);
    least[0] = 0;
    for (std::size_t end = 1; end <= layers.size(); ++end) {
        std::int64_t blocks = 0;
        for (std::size_t begin = end; begin-- > end - std::min(end, most_layers_of_stage);) {
            blocks += layers[begin].blocks;
            if (blocks > tiles && begin + 1 < end) {
                break;
            }
            const double time = least[begin] + of_stage + copy_slowest(stage_of(begin, end), tiles);
            if (time < least[end]) {
                least[end] = time;
                last_begin[end] = begin;
            }
        }
    }
    for (std::size_t end = layers.size(); end > 0; end = last_begin[end]) {
        copy_slowest(stage_of(last_begin[end], end), tiles);
        layers[last_begin[end]].starts_stage = true;
    }
}

}  // namespace crosstile
