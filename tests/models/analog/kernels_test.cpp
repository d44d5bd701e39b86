#include <boost/test/unit_test.hpp>
#include <random>

#include "models/analog/converters.h"
#include "models/analog/noise.h"
#include "models/analog/product.h"
#include "models/analog/pulse_train.h"
#include "sim/config/config.h"
#include "tests/support/simulate.h"

// Each tuned kernel against the plain one, on every instruction set that this processor has.

namespace crosstile::test {
namespace {

std::vector<InstructionSet> available_sets() {
    std::vector<InstructionSet> sets;
    for (int set = 0; set <= static_cast<int>(best_instruction_set()); ++set) {
        sets.push_back(static_cast<InstructionSet>(set));
    }
    return sets;
}

/// In (-1, 1), and a third of them zero.
std::vector<float> sparse_values(std::mt19937& random, std::int64_t count) {
    std::vector<float> values(static_cast<std::size_t>(count));
    for (float& value : values) {
        value = random() % 3 == 0 ? 0.0F : std::uniform_real_distribution<float>(-1, 1)(random);
    }
    return values;
}

WeightMatrix random_weights(std::mt19937& random, const BlockShape& shape) {
    WeightMatrix weights(shape);
    for (std::int64_t input = 0; input < shape.used_rows(); ++input) {
        std::copy_n(sparse_values(random, shape.columns).begin(), shape.columns, weights[input]);
    }
    return weights;
}

/// What reads see after some updates, and then what is stored.
std::vector<float> after_updates(const AnalogParameters& analog, const BlockShape& shape,
                                 InstructionSet set) {
    std::mt19937 random(1);
    DeviceArray array(shape, analog, analog.device, RandomKey(2));
    array.set(random_weights(random, shape));
    std::vector<float> results;
    for (const double slots : {0.4, 3.0, 90.0}) {
        const auto x = sparse_values(random, shape.rows);
        const auto d = sparse_values(random, shape.columns);
        const PulseActivity train = pulsed_update(
            array, analog.update, {x.data(), 0, shape.rows}, {d.data(), 0, shape.columns},
            slots * array.granularity(), RandomKey(random()), set);
        results.push_back(static_cast<float>(train.pulses));
        array.decay();
    }
    BOOST_TEST(results.back() > 0);
    for (const WeightMatrix& weights :
         {array.view(ReadDirection::forward, false).weights, array.stored()}) {
        results.insert(results.end(), weights.values().begin(), weights.values().end());
    }
    return results;
}

BOOST_AUTO_TEST_SUITE(kernels)

BOOST_AUTO_TEST_CASE(vector_units_fire_the_pulses_of_the_plain_loops) {
    for (const char* device :
         {"device.preset=ecram", "device.preset=reram_sb device.mult_noise=false",
          "device.preset=reram_om", "device.preset=reram_es",
          "device.preset=capacitor device.lifetime=5 device.corrupt_devices_prob=0.1"}) {
        const AnalogParameters analog =
            load_config(source_file("configs/base.yaml"),
                        words_of(device) + Words{"update.desired_bl=100"})
                .analog;
        for (const BlockShape shape : {BlockShape{25, 6}, {70, 16}, {3, 33}, {20, 131}}) {
            const auto plain = after_updates(analog, shape, InstructionSet::portable);
            for (const InstructionSet set : available_sets()) {
                BOOST_TEST((after_updates(analog, shape, set) == plain),
                           device << ", " << shape.columns << " columns, set " << int(set));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(normals_drawn_for_many_keys_are_those_of_each_key) {
    for (const std::int64_t each : {32, 96, 544}) {
        std::vector<RandomKey> keys;
        std::vector<float> apart(static_cast<std::size_t>(19 * each));
        for (std::int64_t index = 0; index < 19; ++index) {
            fill_normal(keys.emplace_back(RandomKey(4).with(index)), apart.data() + index * each,
                        each);
        }
        std::vector<float> together(apart.size());
        fill_normals(keys.data(), 19, each, together.data());
        BOOST_TEST((together == apart));
    }
}

BOOST_AUTO_TEST_CASE(devices_that_are_not_yet_drawn_clip_weights_as_drawn_ones_do) {
    const AnalogParameters analog =
        load_config(source_file("configs/base.yaml"), words_of("device.preset=ecram")).analog;
    const BlockShape shape{60, 200};
    WeightMatrix weights(shape);
    for (std::int64_t input = 0; input < shape.rows; ++input) {
        std::fill_n(weights[input], shape.columns, static_cast<float>(input - 30) / 20);
    }
    DeviceArray undrawn(shape, analog, analog.device, RandomKey(2));
    DeviceArray drawn(shape, analog, analog.device, RandomKey(2));
    for (std::int64_t input = 0; input < shape.rows; ++input) {
        drawn.reset(input, 0, 0);
    }
    undrawn.set(weights);
    drawn.set(weights);
    BOOST_TEST((undrawn.seen().values() == drawn.seen().values()));
    BOOST_TEST((drawn.seen().values() != weights.values()));
}

void check_product(const BlockShape& shape, ReadDirection direction, InstructionSet set) {
    constexpr std::int64_t count = 21;
    const bool is_forward = direction == ReadDirection::forward;
    const std::int64_t from = is_forward ? shape.rows : shape.columns;
    const std::int64_t to = is_forward ? shape.columns : shape.rows;
    std::mt19937 random(3);
    const WeightMatrix weights = random_weights(random, shape);
    const auto inputs = sparse_values(random, count * room_for(from));
    const Vectors<const float> x{inputs.data(), room_for(from)};
    Floats outputs(static_cast<std::size_t>(count * room_for(to)));
    Floats alone(static_cast<std::size_t>(room_for(to)));
    const Vectors<float> y{outputs.data(), room_for(to)};
    multiply(weights, direction, x, y, count, set);
    double worst = 0;
    for (std::int64_t vector = 0; vector < count; ++vector) {
        for (std::int64_t output = 0; output < to; ++output) {
            double sum = 0;
            for (std::int64_t input = 0; input < from; ++input) {
                sum += double{x[vector][input]} *
                       (is_forward ? weights[input][output] : weights[output][input]);
            }
            worst = std::max(worst, std::abs(y[vector][output] - sum));
        }
        multiply(weights, direction, {x[vector]}, {alone.data()}, 1, set);
        BOOST_TEST(std::equal(y[vector], y[vector] + to, alone.begin()));
    }
    BOOST_TEST(worst < 1e-5);
}

BOOST_AUTO_TEST_CASE(a_product_is_the_plain_sum_whatever_the_number_of_vectors) {
    for (const InstructionSet set : available_sets()) {
        for (const BlockShape shape : {BlockShape{1, 1}, {25, 6}, {37, 129}, {70, 83}}) {
            check_product(shape, ReadDirection::forward, set);
            check_product(shape, ReadDirection::backward, set);
        }
    }
}

BOOST_AUTO_TEST_CASE(fused_converters_give_the_bits_of_their_separate_steps) {
    std::mt19937 random(4);
    for (const std::int64_t count : {1, 6, 15, 16, 17, 25, 32, 150}) {
        const auto room = static_cast<std::size_t>(room_for(count));
        const auto values = sparse_values(random, room_for(count));
        std::vector<float> plain(room);
        std::vector<float> fused(room);
        divide_into(values.data(), 0.7F, plain.data(), count);
        round_to_steps(plain.data(), count, 0.03F, nullptr);
        clip_to_bound(plain.data(), count, 0.9F);
        convert_inputs(values.data(), count, 0.7F, 0.03F, 0.9F, fused.data());
        BOOST_TEST(fused == plain);

        std::vector<float> normals(room);
        plain = fused = values;
        add_noise(NoiseShape::gaussian, RandomKey(5), 0.2F, plain.data(), count, normals.data());
        round_to_steps(plain.data(), count, 0.03F, nullptr);
        const Excess expected = clip_to_bound(plain.data(), count, 0.6F);
        const Excess excess =
            convert_outputs(fused.data(), count, normals.data(), 0.2F, 0.03F, 0.6F);
        BOOST_TEST(std::equal(plain.begin(), plain.begin() + count, fused.begin()));
        BOOST_TEST(excess.above == expected.above);
        BOOST_TEST(excess.below == expected.below);

        const auto [least, most] = std::minmax_element(values.begin(), values.begin() + count);
        BOOST_TEST(peak_of(values.data(), count) == std::max(-*least, *most));
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace crosstile::test
