#pragma once

// A released path, kept for the programs that use it. See models/compat/README.md.
#include "models/base/floor_plan.h"
