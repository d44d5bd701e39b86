/* Crosstile for a caller that owns the clock: submit a job, advance to a time, read the results.
 *
 * Each chip comes with a host memory of its own. All chips of a process share one clock, and must
 * be opened before it first advances, because SystemC elaborates once. Call from one thread. In a
 * SystemC platform, use <crosstile/accelerator.h> instead.
 *
 * A function that returns int gives 0, or -1 with a message in crosstile_last_error(). */
#ifndef CROSSTILE_COSIM_H
#define CROSSTILE_COSIM_H

#include <stddef.h>
#include <stdint.h>

#include "crosstile/registers.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using) */
typedef struct crosstile_chip crosstile_chip;

/* Zero stands for the default in every field. */
typedef struct crosstile_options {
    const char* const* overrides;   /* Such as "adc.bits=6"; the list ends with NULL. */
    double memory_bytes_per_second; /* Of the host's memory. By default it takes no time. */
    int64_t most_tiles;
    uint64_t tile_seed;
    int32_t threads;
    int32_t is_single_tile;
} crosstile_options;

enum { CROSSTILE_TASK_DEFAULT, CROSSTILE_TASK_INFERENCE, CROSSTILE_TASK_TRAINING };

/* The options of `simulate --compile`. Zero stands for the default in every field. */
typedef struct crosstile_network_options {
    const char* weights;
    const char* const* dimensions; /* Such as "length=128"; the list ends with NULL. */
    int64_t batch;
    uint64_t seed;
    int32_t task;
    int32_t mode; /* CROSSTILE_MODE_FUNCTIONAL or CROSSTILE_MODE_TIMING. */
} crosstile_network_options;

/* The registers of the same names. */
typedef struct crosstile_counters {
    uint64_t matvecs;
    uint64_t retry_matvecs;
    uint64_t transfer_matvecs;
    uint64_t rank_one_updates;
    uint64_t pulses;
    uint64_t adc_conversions;
    uint64_t time_ps;
    uint64_t energy_fj;
    uint64_t dma_bytes;
    uint64_t dma_time_ps;
} crosstile_counters;
/* NOLINTEND(modernize-use-using) */

const char* crosstile_last_error(void);

/* Returns NULL on failure. `options` may be NULL. */
crosstile_chip* crosstile_open(const char* config, const crosstile_options* options);
void crosstile_close(crosstile_chip* chip);

/* Jobs. Each copies its data, starts now, and ends as time advances. One runs at a time. */

/* Compiles a workload for this chip, and loads it. `options` may be NULL. */
int crosstile_submit_workload(crosstile_chip* chip, const char* workload,
                              const crosstile_network_options* options);
/* Loads what `simulate --compile` wrote. */
int crosstile_submit_image(crosstile_chip* chip, const void* image, size_t bytes, int32_t mode);
/* `inputs` holds `samples` times INPUT_WORDS values. */
int crosstile_submit_inference(crosstile_chip* chip, const float* inputs, uint32_t samples);
/* `targets` holds `samples` times TARGET_WORDS values: int32_t if TAKES_LABELS, else float. A
 * `learning_rate` of 0 stands for the config's. */
int crosstile_submit_training(crosstile_chip* chip, const float* inputs, const void* targets,
                              uint32_t samples, float learning_rate);

/* Time, in picoseconds. */

uint64_t crosstile_now(void);
int crosstile_advance_to(uint64_t time);
/* Advances until the chip's job ends, but not past `deadline`; UINT64_MAX sets none. Fails if the
 * job did. */
int crosstile_wait(crosstile_chip* chip, uint64_t deadline);

/* Results. */

/* The STATUS register. */
uint32_t crosstile_status(crosstile_chip* chip);
/* The interrupt line. */
int crosstile_irq(crosstile_chip* chip);
/* Of the last crosstile_submit_inference: `count` must be its samples times OUTPUT_WORDS. */
int crosstile_read_outputs(crosstile_chip* chip, float* outputs, size_t count);
int crosstile_read_counters(crosstile_chip* chip, crosstile_counters* counters);
/* The JSON report, until the next call on this chip. NULL on failure. */
const char* crosstile_report(crosstile_chip* chip);
int crosstile_save_weights(crosstile_chip* chip, const char* folder);

/* Everything else, as firmware would do it. The memory spans 2^40 bytes and starts as zeros; the
 * jobs above keep their buffers in its upper half. */

int crosstile_read_register(crosstile_chip* chip, uint32_t offset, uint32_t* value);
int crosstile_write_register(crosstile_chip* chip, uint32_t offset, uint32_t value);
int crosstile_read_memory(crosstile_chip* chip, uint64_t address, void* data, size_t bytes);
int crosstile_write_memory(crosstile_chip* chip, uint64_t address, const void* data, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
