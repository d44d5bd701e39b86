/* A test bench in C that owns the clock: it runs one batch, and looks at the chip every 1 us. */

#include <crosstile/cosim.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { SAMPLES = 64, PIXELS = 784, CLASSES = 10 };

static void check(int failure) {
    if (failure) {
        fprintf(stderr, "error: %s\n", crosstile_last_error());
        exit(1);
    }
}

int main(void) {
    static float inputs[SAMPLES * PIXELS];
    static float outputs[SAMPLES * CLASSES];
    for (int index = 0; index < SAMPLES * PIXELS; ++index) {
        inputs[index] = (float)(index % 17) / 16;
    }

    crosstile_chip* chip = crosstile_open("configs/pcm_inference.yaml", NULL);
    check(chip == NULL);
    check(crosstile_submit_workload(chip, "workloads/mlp.yaml", NULL));
    check(crosstile_wait(chip, UINT64_MAX));

    check(crosstile_submit_inference(chip, inputs, SAMPLES));
    int looks = 0;
    for (; crosstile_status(chip) & CROSSTILE_STATUS_BUSY; ++looks) {
        check(crosstile_advance_to(crosstile_now() + 1000000));
    }

    crosstile_counters counters;
    check(crosstile_read_outputs(chip, outputs, SAMPLES * CLASSES));
    check(crosstile_read_counters(chip, &counters));
    printf("looks: %d\nmatvecs: %" PRIu64 "\ntime_ps: %" PRIu64 "\nfirst_output: %.9g\n", looks,
           counters.matvecs, counters.time_ps, outputs[0]);
    crosstile_close(chip);
    return 0;
}
