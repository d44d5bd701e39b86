#include "sim/base/yaml_file.h"

namespace crosstile {

YAML::Node load_yaml_file(const std::filesystem::path& file) {
    try {
        return YAML::LoadFile(file.string());
    } catch (const YAML::BadFile&) {
        throw InputError({file.string()}, "cannot read this file");
    } catch (const YAML::Exception& error) {
        throw InputError({file.string(), error.mark.line + 1}, error.msg);
    }
}

Origin origin_of(const std::filesystem::path& file, const YAML::Node& node) {
    return {file.string(), node.Mark().line + 1};
}

}  // namespace crosstile
