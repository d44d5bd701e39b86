// `simulate`, with three more kinds that a config can choose.

#include <crosstile/simulate.h>
#include <models/kinds/registry.h>

#include "adder_tree_tile.h"
#include "ramp_adc.h"
#include "sign_sgd.h"

extern "C" int sc_main(int count, char** words) {
    crosstile::Registry registry;
    registry.tiles.add<AdderTreeTile>("adder_tree");
    registry.adcs.add<RampAdc>("ramp");
    registry.optimizers.add<SignSgd>("sign_sgd");

    crosstile::Extensions extensions;
    extensions.registry = &registry;
    return crosstile::run_simulate(count, words, extensions);
}

// SystemC's own main would print a banner.
int main(int count, char** words) { return sc_main(count, words); }
