#include "sim/graph/graph.h"
