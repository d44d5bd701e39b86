#include "crosstile/simulate.h"

extern "C" int sc_main(int count, char** words) { return crosstile::run_simulate(count, words); }

// The library's own main would print a banner.
int main(int count, char** words) { return sc_main(count, words); }
