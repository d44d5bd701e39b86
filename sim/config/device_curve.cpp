#include "sim/config/device_curve.h"

#include "sim/config/curve/curve_fit.h"
#include "sim/io/text.h"

namespace crosstile {
namespace {

std::vector<std::filesystem::path> curve_files(const std::string& names,
                                               const std::filesystem::path& folder) {
    if (std::error_code error; std::filesystem::exists(folder / names, error)) {
        return {folder / names};  // a file's name may hold a comma
    }
    std::vector<std::filesystem::path> files;
    const bool is_list = names.starts_with('[') && names.ends_with(']');
    for (const std::string& name :
         split(is_list ? names.substr(1, names.size() - 2) : names, ',')) {
        files.push_back(folder / trimmed(name));
    }
    return files;
}

}  // namespace

CurveFit fit_device_curve(const std::string& names, const std::filesystem::path& folder) {
    const FittedSteps steps = fit_steps(read_measurement(curve_files(names, folder)));
    const double middle = steps.up[steps.up.size() / 2];
    CurveFit fit{steps.summary,
                 {.kind = DeviceKind::piecewise_step,
                  .dw_min = 2 * middle,
                  .dw_min_dtod = 0,
                  .dw_min_std = steps.summary.step_noise,
                  .up_down_dtod = 0,
                  .w_max = 1,
                  .w_max_dtod = 0,
                  .w_min = -1,
                  .w_min_dtod = 0,
                  .piecewise_up = steps.up,
                  .piecewise_down = steps.down}};
    for (std::vector<double>* factors : {&fit.device.piecewise_up, &fit.device.piecewise_down}) {
        for (double& factor : *factors) {
            factor /= middle;
        }
    }
    return fit;
}

}  // namespace crosstile
