#include "sim/import/workload.h"

namespace crosstile {

Graph load_workload(const std::filesystem::path& file, const ImportOptions& /*options*/) {
    return load_yaml_workload(file);
}

}  // namespace crosstile
