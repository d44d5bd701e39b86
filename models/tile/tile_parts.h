#pragma once

// A released path, kept for the programs that use it. See models/compat/README.md.
#include "models/compat/tile_parts.h"
