#include "sim/config/presets.h"

#include <map>

namespace crosstile {
namespace {

const std::map<std::string, std::string>& device_presets() {
    static const std::map<std::string, std::string> presets{
        {"ecram",
         "kind=linear_step dw_min=0.002 dw_min_dtod=0.1 w_max=1.1724 w_max_dtod=0.05 w_min=-0.8276 "
         "w_min_dtod=0.05 gamma_up=0.1153 gamma_down=0.5085"},
        {"ecram_mo",
         "kind=linear_step dw_min=0.00028214 dw_min_dtod=0.1 dw_min_std=2 w_max=1.1714 "
         "w_max_dtod=0.05 w_min=-0.8286 w_min_dtod=0.05 gamma_up=0.4152 gamma_down=0.7342"},
        {"reram_es",
         "kind=exp_step dw_min=0.00135 dw_min_dtod=0.2 dw_min_std=5 up_down=0.259359 "
         "up_down_dtod=0.05 w_max=1 w_min=-1 a_up=-1.18445 a_down=-0.081404 gamma_up=5 "
         "gamma_down=5 a=-0.5 b=-0.5 write_noise_std=75"},
        {"reram_sb",
         "kind=soft_bounds_reference dw_min=0.002 dw_min_std=3.75 w_max=1.25 w_max_dtod=0.24 "
         "w_min=-0.75 w_min_dtod=0.4 write_noise_std=56"},
        {"reram_om",
         "kind=soft_bounds_reference corrupt_devices_range=0.01 dw_min=0.0949 dw_min_dtod=0.7829 "
         "dw_min_dtod_log_normal=true dw_min_std=0.4158 w_max=1 w_max_dtod=0.3499 w_min=-1 "
         "w_min_dtod=0.5695 write_noise_std=1.4113 reference_std=0.05 "
         "subtract_symmetry_point=true"},
        {"reram_hfo2",
         "kind=soft_bounds_reference corrupt_devices_range=0.01 dw_min=0.4622 dw_min_dtod=0.7125 "
         "dw_min_dtod_log_normal=true dw_min_std=0.2174 w_max=1 w_max_dtod=0.4295 w_min=-1 "
         "w_min_dtod=0.599 write_noise_std=0.5841 reference_std=0.05 subtract_symmetry_point=true"},
        {"capacitor",
         "kind=linear_step dw_min=0.005 dw_min_dtod=0.1 lifetime=1e6 lifetime_dtod=0.3 "
         "up_down_dtod=0.06 w_max=1 w_max_dtod=0.07 w_min=-1 w_min_dtod=0.07 gamma_up=0.05 "
         "gamma_down=0.05 gamma_up_dtod=0.01 gamma_down_dtod=0.01 mult_noise=false"},
        {"idealized", "kind=constant_step dw_min=0.0002 up_down_dtod=0 w_max=1 w_min=-1"},
        {"gokmen_vlasov", "kind=constant_step dw_min=0.0016 w_max=1 w_min=-1"}};
    return presets;
}

}  // namespace

std::vector<std::string> device_preset_names() {
    std::vector<std::string> names{"none"};
    for (const auto& [name, values] : device_presets()) {
        names.push_back(name);
    }
    return names;
}

std::string device_preset(const std::string& name) {
    return name == "none" ? "" : device_presets().at(name);
}

}  // namespace crosstile
