#pragma once

#include <string>
#include <vector>

#include "sim/io/quantity_text.h"

namespace crosstile {

struct FigureKind {
    std::string name;
    Dimension dimension = Dimension::none;
    std::string variables;  ///< That its law may use beside node and supply, with spaces between.
    bool is_required = true;
    bool is_validated = false;  ///< Whether a measured macro's energy or area includes it.
};

/// What the parts in one section of a library must and may say.
struct PartKind {
    std::string name;
    std::string scaling;  ///< Unless a part names another.
    std::vector<FigureKind> figures;

    /// Scalings and validations are no hardware: other parts name them.
    [[nodiscard]] bool is_hardware() const { return name != "scaling" && name != "validation"; }
};

const std::vector<PartKind>& part_kinds();

}  // namespace crosstile
