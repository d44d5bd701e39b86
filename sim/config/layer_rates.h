#pragma once

#include <string>

namespace crosstile {

/// Layers whose values make the tiles behave alike. A `sequence` is a linear layer on tokens.
enum class LayerKind { convolution, sequence, linear };

/// In the plural, for the report.
std::string layers_text(LayerKind kind);

/// Where a kind of layer's rates differ from the defaults of `assume.*`, which are those of plain
/// linear layers, as "key=value key=value". Empty for an optimizer that was not measured.
std::string measured_rates(const std::string& optimizer, LayerKind kind);

}  // namespace crosstile
