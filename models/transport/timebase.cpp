#include "models/transport/timebase.h"

#include <cmath>
#include <systemc>

namespace crosstile {

TimeOverflow::TimeOverflow()
    : std::runtime_error(
          "the run is longer than the simulation clock can count (106 days at 1 ps); "
          "use fewer steps or a faster machine") {}

Timebase::Timebase()
    : ticks_per_second_(std::round(1.0 / sc_core::sc_get_time_resolution().to_seconds())) {}

}  // namespace crosstile
