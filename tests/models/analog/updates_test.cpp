#include <boost/test/unit_test.hpp>
#include <random>

#include "models/analog/analog_tile.h"
#include "models/analog/product.h"
#include "models/analog/pulse_train.h"
#include "sim/config/config.h"
#include "sim/config/device_curve.h"
#include "tests/support/simulate.h"

namespace crosstile::test {
namespace {

using nlohmann::json;

json measured(const std::string& part) {
    return json::parse(contents_of(source_file("tests/data/aihwkit/updates.json")))[part];
}

Words keys_of(const std::string& prefix, const json& values) {
    Words keys;
    for (const auto& [key, value] : values.items()) {
        keys.push_back(prefix + key + "=" + value.dump());
    }
    return keys;
}

AnalogParameters parameters_of(const Words& keys, const std::string& config = "base") {
    static std::deque<Config> owners;  // of the kinds that the parameters point to
    return owners.emplace_back(load_config(source_file("configs/" + config + ".yaml"), keys))
        .analog;
}

Words without_variation() {
    return words_of(
        "device.dw_min_dtod=0 device.dw_min_std=0 device.up_down_dtod=0 device.w_max_dtod=0 "
        "device.w_min_dtod=0 "
        "device.gamma_up_dtod=0 device.gamma_down_dtod=0 device.pow_gamma_dtod=0");
}

struct Moments {
    double count = 0;
    double sum = 0;
    double squares = 0;

    void add(double value) { *this = {count + 1, sum + value, squares + value * value}; }
    [[nodiscard]] double mean() const { return sum / count; }
    [[nodiscard]] double deviation() const {
        return std::sqrt(std::max(squares / count - mean() * mean(), 0.0));
    }
};

Moments moments_of(const WeightMatrix& weights) {
    Moments moments;
    weights.for_each_cell([&](std::int64_t input, std::int64_t column, std::int64_t /*output*/) {
        moments.add(weights[input][column]);
    });
    return moments;
}

/// What reads see at each of `marks` marks of `pulses` up, and then of as many down.
std::vector<Moments> pulse_response(const AnalogParameters& parameters, std::int32_t cells,
                                    int pulses, int marks = 5, float start = 0) {
    DeviceArray array({1, cells}, parameters, parameters.device, RandomKey(1));
    WeightMatrix weights({1, cells});
    std::fill_n(weights[0], cells, start);
    array.set(weights);
    std::vector<FiringLine> columns;
    columns.reserve(static_cast<std::size_t>(cells));
    for (std::int32_t column = 0; column < cells; ++column) {
        columns.push_back({column, 0});
    }
    std::vector<Moments> seen;
    for (int pulse = 0; pulse < 2 * pulses; ++pulse) {
        array.pulse({{{0, pulse < pulses ? 1 : 0}, columns.data(), cells}},
                    RandomKey(2).with(pulse));
        if ((pulse + 1) % (pulses / marks) == 0) {
            seen.push_back(moments_of(array.view(ReadDirection::forward, false).weights));
        }
    }
    return seen;
}

/// The mean weight after every 250 batches.
std::vector<double> descend(const AnalogParameters& parameters, unsigned seed) {
    AnalogTile tile({8, 16}, parameters, RandomKey(seed));
    tile.set_weights(WeightMatrix({8, 16}));
    tile.set_vectors_per_step(4);
    std::mt19937 random(seed);
    std::normal_distribution<float> normal;
    std::vector<float> x(32);
    std::vector<float> d(64);
    std::vector<double> means;
    UpdateActivity activity;
    for (std::int64_t step = 0; step < 2000; ++step) {
        std::generate(x.begin(), x.end(), [&] { return 0.1F + 0.5F * normal(random); });
        std::generate(d.begin(), d.end(), [&] { return -0.02F + 0.1F * normal(random); });
        activity.clear();
        tile.update({.step = step, .count = 4}, {x.data(), 8}, {d.data(), 16}, 0.01, activity);
        tile.end_step(step, activity);
        if (step % 250 == 249) {
            means.push_back(moments_of(tile.weights()).mean());
        }
    }
    return means;
}

}  // namespace

BOOST_AUTO_TEST_CASE(each_kind_of_device_responds_as_aihwkits) {
    const json cases = measured("pulse response, no variation");
    for (const auto& [kind, expected] : cases.items()) {
        const auto seen = pulse_response(
            parameters_of(without_variation() + keys_of("device.", expected["device"]) +
                          Words{"device.kind=" + kind}),
            1, expected["pulses"]);
        for (std::size_t mark = 0; mark < seen.size(); ++mark) {
            BOOST_TEST(std::abs(seen[mark].mean() - expected["weight"][mark].get<double>()) < 2e-5,
                       kind << " at mark " << mark << ": " << seen[mark].mean());
        }
    }
}

BOOST_AUTO_TEST_CASE(each_preset_has_aihwkits_mean_and_spread) {
    const json cases = measured("pulse response of presets");
    constexpr int cells = 20'000;
    for (const auto& [preset, expected] : cases.items()) {
        const AnalogParameters parameters = parameters_of({"device.preset=" + preset});
        const auto seen = pulse_response(parameters, cells, expected["pulses"]);
        for (std::size_t mark = 0; mark < seen.size(); ++mark) {
            const double deviation = expected["std"][mark];
            // aihwkit draws step noise from a list of 32,768 numbers, so all cells share its mean's
            // error.
            const double shared = std::abs(expected["mean"][mark].get<double>()) *
                                  parameters.device.dw_min_std / std::sqrt(32'768.0);
            const double error =
                std::hypot(deviation * std::sqrt(1.0 / cells + 1.0 / 40'000), shared);
            BOOST_TEST_CONTEXT(preset << " at mark " << mark << ": " << seen[mark].mean() << " and "
                                      << seen[mark].deviation()) {
                BOOST_TEST(std::abs(seen[mark].mean() - expected["mean"][mark].get<double>()) <
                           4 * error);
                BOOST_TEST(std::abs(seen[mark].deviation() - deviation) < 4 * error);
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(one_update_fires_as_many_pulses_as_aihwkits) {
    const json cases = measured("one update");
    constexpr int repeats = 10'000;
    for (const auto& [name, expected] : cases.items()) {
        const AnalogParameters parameters =
            parameters_of(without_variation() + keys_of("update.", expected["update"]));
        DeviceArray array({4, 2}, parameters, parameters.device, RandomKey(1));
        const std::vector<float> x = expected["x"];
        const std::vector<float> d = expected["d"];
        std::vector<Moments> cells(8);
        double miscounted = 0;
        for (int repeat = 0; repeat < repeats; ++repeat) {
            array.set(WeightMatrix({4, 2}));
            miscounted += static_cast<double>(pulsed_update(array, parameters.update,
                                                            {x.data(), 0, 4}, {d.data(), 0, 2},
                                                            expected["lr"], RandomKey(repeat))
                                                  .pulses);
            const WeightMatrix weights = array.stored();
            weights.for_each_cell(
                [&](std::int64_t input, std::int64_t column, std::int64_t /*output*/) {
                    cells[static_cast<std::size_t>(4 * column + input)].add(
                        std::round(1000 * weights[input][column]));
                    miscounted -= std::abs(std::round(1000 * weights[input][column]));
                });
        }
        BOOST_TEST(miscounted == 0);
        for (std::size_t cell = 0; cell < cells.size(); ++cell) {
            const double deviation = expected["std_pulses"][cell];
            const double error = deviation * std::sqrt(1.0 / repeats + 1.0 / 40'000);
            BOOST_TEST_CONTEXT(name << ", cell " << cell << ": " << cells[cell].mean() << " and "
                                    << cells[cell].deviation()) {
                BOOST_TEST(std::abs(cells[cell].mean() -
                                    expected["mean_pulses"][cell].get<double>()) <= 4 * error);
                BOOST_TEST(std::abs(cells[cell].deviation() - deviation) <=
                           8 * error);  // rare pulses have long tails
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(each_optimizer_descends_as_aihwkits, *boost::unit_test::label("slow")) {
    const json cases = measured("constant gradient");
    constexpr unsigned runs = 20;
    for (const auto& [config, expected] : cases.items()) {
        const AnalogParameters parameters = parameters_of({}, config);
        std::vector<Moments> marks(8);
        for (unsigned seed = 0; seed < runs; ++seed) {
            const std::vector<double> means = descend(parameters, seed);
            for (std::size_t mark = 0; mark < marks.size(); ++mark) {
                marks[mark].add(means[mark]);
            }
        }
        for (std::size_t mark = 0; mark < marks.size(); ++mark) {
            const double deviation = expected["std_over_runs"][mark];
            BOOST_TEST_CONTEXT(config << " at mark " << mark << ": " << marks[mark].mean()
                                      << " and " << marks[mark].deviation()) {
                BOOST_TEST(std::abs(marks[mark].mean() - expected["mean"][mark].get<double>()) <=
                           4 * deviation * std::sqrt(2.0 / runs));
                BOOST_TEST((marks[mark].deviation() <= 2.5 * deviation &&
                            deviation <= 2.5 * marks[mark].deviation()));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(stuck_cells_stay_and_leaky_cells_decay) {
    // 100 pulses move the others to 0.1, and the stuck ones stay at 0.
    const auto seen = pulse_response(
        parameters_of(without_variation() +
                      words_of("device.corrupt_devices_prob=0.25 device.corrupt_devices_range=0")),
        10'000, 100, 1);
    BOOST_TEST(seen[0].mean() == 0.075, boost::test_tools::tolerance(0.03));

    const AnalogParameters leaky =
        parameters_of(without_variation() + Words{"device.lifetime=10"}, "analog_sgd");
    AnalogTile tile({1, 1}, leaky, RandomKey(1));
    WeightMatrix weights({1, 1});
    weights[0][0] = 0.5;
    tile.set_weights(weights);
    tile.set_vectors_per_step(2);
    const std::vector<float> zeros(4);
    UpdateActivity activity;
    tile.update({.count = 4}, {zeros.data(), 1}, {zeros.data(), 1}, 0.1, activity);
    BOOST_TEST(tile.weights()[0][0] == 0.5F * 0.9F * 0.9F, boost::test_tools::tolerance(1e-6F));
}

BOOST_AUTO_TEST_CASE(a_fitted_device_repeats_its_measured_curve) {
    std::string clean = "pulse,conductance\n0,10\n";
    std::string spreadsheet = "\xEF\xBB\xBFSample 7;\r\n;\r\nPuls;G (µS)\r\n0;10,0\r\n";
    std::vector<double> levels;
    for (int pulse = 1; pulse <= 200; ++pulse) {
        const double level =
            pulse <= 100 ? (1 - std::exp(-pulse / 50.0)) / (1 - std::exp(-2.0))
                         : 1 - (1 - std::exp((100 - pulse) / 30.0)) / (1 - std::exp(-100 / 30.0));
        levels.push_back(2 * level - 1);
        std::string conductance = std::to_string(10 + 40 * level);
        clean += std::to_string(pulse) + "," + conductance + "\n";
        spreadsheet += std::to_string(pulse) + ";" + conductance.replace(2, 1, ",") + "\r\n";
    }
    const ScratchFolder folder;
    const std::string file = folder.write("curve.csv", clean);
    const auto seen = pulse_response(parameters_of({"device.curve=" + file}), 1, 100, 100, -1);
    double squares = 0;
    for (std::size_t pulse = 0; pulse < levels.size(); ++pulse) {
        squares += std::pow((seen[pulse].mean() - levels[pulse]) / 2, 2);
    }
    const double residual =
        field(simulate("analog_sgd", "mlp", {"device.curve=" + file})["device_fit"]["device.curve"],
              "residual");
    BOOST_TEST(std::sqrt(squares / 201) < 1e-4);
    BOOST_TEST(residual < 1e-4);
    BOOST_TEST(fit_device_curve(folder.write("saved.csv", spreadsheet)).residual == residual);
    check_refusal(run_simulate("analog_sgd", "mlp",
                               {"device.curve=" +
                                folder.write("up.csv", "1,1\n2,2\n3,3\n4,4\n5,5\n").string()}),
                  {"up.csv", "one way"});
    check_refusal(
        run_simulate("analog_sgd", "mlp",
                     {"device.curve=" + folder.write("bad.csv", clean + "201,n/a\n").string()}),
        {"bad.csv:203"});
}

BOOST_AUTO_TEST_CASE(a_product_is_right_and_the_same_for_any_number_of_vectors) {
    std::mt19937 random(7);
    for (int trial = 0; trial < 60; ++trial) {
        const auto up_to = [&](unsigned most) {
            return static_cast<std::int64_t>(1 + random() % most);
        };
        WeightMatrix weights({up_to(40), up_to(150), up_to(3)});
        const BlockShape shape = weights.shape();
        const bool is_forward = trial % 2 == 0;
        const auto direction = is_forward ? ReadDirection::forward : ReadDirection::backward;
        const std::int64_t count = up_to(14);
        const std::int64_t stride = room_for(std::max(shape.used_rows(), shape.used_columns()));
        const auto draw = [&] {
            return random() % 3 == 0 ? 0.0F : static_cast<float>(up_to(2001) - 1001) / 997;
        };
        weights.for_each_cell([&](std::int64_t input, std::int64_t column,
                                  std::int64_t /*output*/) { weights[input][column] = draw(); });
        std::vector<float> x(static_cast<std::size_t>(count * stride));
        std::generate(x.begin(), x.end(), draw);
        std::vector<float> together(x.size());
        multiply(weights, direction, {x.data(), stride}, {together.data(), stride}, count);
        const float* last = x.data() + (count - 1) * stride;
        std::vector<float> alone(static_cast<std::size_t>(stride));
        multiply(weights, direction, {last, stride}, {alone.data(), stride}, 1);
        std::vector<double> exact(
            static_cast<std::size_t>(is_forward ? shape.used_columns() : shape.used_rows()));
        weights.for_each_cell([&](std::int64_t input, std::int64_t column, std::int64_t output) {
            exact[static_cast<std::size_t>(is_forward ? output : input)] +=
                static_cast<double>(weights[input][column]) * last[is_forward ? input : output];
        });
        for (std::size_t index = 0; index < exact.size(); ++index) {
            BOOST_TEST_REQUIRE(alone[index] ==
                               together[static_cast<std::size_t>((count - 1) * stride) + index]);
            BOOST_TEST_REQUIRE(std::abs(alone[index] - exact[index]) < 1e-4);
        }
    }
}

}  // namespace crosstile::test
