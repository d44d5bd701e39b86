#include "models/base/timebase.h"

namespace crosstile {

TimeOverflow::TimeOverflow()
    : std::runtime_error(
          "the run is longer than the simulation clock can count (106 days at 1 ps); "
          "use fewer steps or a faster machine") {}

}  // namespace crosstile
