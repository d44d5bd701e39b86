#include "models/analog/built_in.h"

namespace crosstile {

// The input sets the line's voltage for one pass, which is what DacModel does by default.
void add_amplitude(Kinds<DacModel>& kinds) { kinds.add<DacModel>("amplitude"); }

}  // namespace crosstile
