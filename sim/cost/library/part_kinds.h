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
};

/// What the parts in one section of a library must and may say.
struct PartKind {
    std::string name;
    std::string scaling;  ///< Unless a part names another.
    std::vector<FigureKind> figures;
};

const std::vector<PartKind>& part_kinds();

}  // namespace crosstile
