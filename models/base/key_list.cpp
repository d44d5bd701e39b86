#include "models/base/key_list.h"

namespace crosstile {

KindKey& KindKey::range(double low, double high) {
    lowest = low;
    highest = high;
    return *this;
}

KindKey& KindKey::doc(std::string text) {
    description = std::move(text);
    return *this;
}

KindKey& KindKey::defaults_to(std::string text) {
    default_text = std::move(text);
    return *this;
}

KindKey& KindKey::cited(std::string text, std::string citation) {
    source = std::move(citation);
    return defaults_to(std::move(text));
}

KindKey& KindKey::assumed(std::string text) { return cited(std::move(text), "assumption"); }

KindKey& KindKey::functional_mode_only() {
    needs_values = true;
    return *this;
}

KindKey& KindKey::training_only() {
    needs_training = true;
    return *this;
}

}  // namespace crosstile
