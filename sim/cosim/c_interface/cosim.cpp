#include "crosstile/cosim.h"

#include <bit>
#include <list>

#include "sim/cosim/c_interface/bench.h"

struct crosstile_chip {
    crosstile_chip(const char* config, const crosstile_options& options)
        : bench(sc_core::sc_gen_unique_name("chip"), config, options) {}

    crosstile::Bench bench;
    std::size_t outputs = 0;  ///< Values that the last job leaves, if it was an inference.
    std::string report;
};

namespace {

using crosstile::Bench;
using sc_core::sc_time;

constexpr std::uint64_t latest_time = (std::uint64_t{1} << 63U) - 1;

std::string last_error;

/// Never destroyed: the kernel keeps pointers to every module, and may itself be gone at exit.
std::list<crosstile_chip>& all_chips() {
    static auto* const chips = new std::list<crosstile_chip>;
    return *chips;
}

template <typename Work>
int guarded(Work work) {
    try {
        work();
        return 0;
    } catch (const std::exception& error) {
        last_error = error.what();
        return -1;
    }
}

template <typename Value>
Value* needed(Value* pointer, const char* name) {
    if (pointer == nullptr) {
        throw std::runtime_error(std::string(name) + " is NULL");
    }
    return pointer;
}

Bench& bench_of(crosstile_chip* chip) { return needed(chip, "chip")->bench; }

bool has_status(Bench& bench, std::uint32_t bit) {
    return (bench.read(CROSSTILE_REG_STATUS) & bit) != 0;
}

/// A job's buffers may change only while the chip is idle.
Bench& ready_for_job(crosstile_chip* chip, bool needs_network) {
    Bench& bench = bench_of(chip);
    static_cast<void>(bench.accelerator());
    if (has_status(bench, CROSSTILE_STATUS_BUSY)) {
        throw std::runtime_error("a job is under way; wait for it first");
    }
    if (needs_network && !has_status(bench, CROSSTILE_STATUS_LOADED)) {
        throw std::runtime_error("no network is loaded");
    }
    return bench;
}

/// Each buffer has a place of its own, by the offset of its address register.
std::uint64_t place_of(std::uint32_t address_register) {
    return Bench::memory_bytes / 2 + (std::uint64_t{address_register} << 28U);
}

void set_buffer(Bench& bench, std::uint32_t address_register, const void* data, std::size_t bytes) {
    if (bytes > std::size_t{1} << 31U) {
        throw std::runtime_error("a buffer of " + std::to_string(bytes) +
                                 " bytes is past the limit of 2 GiB for one job");
    }
    if (data != nullptr) {
        bench.write_memory(place_of(address_register), data, bytes);
    }
    bench.write_wide(address_register, place_of(address_register));
    bench.write_wide(address_register + 8, bytes);
}

void set_inputs(Bench& bench, const float* inputs, std::uint32_t samples) {
    set_buffer(bench, CROSSTILE_REG_INPUT_ADDRESS, needed(inputs, "inputs"),
               4 * bench.read_wide(CROSSTILE_REG_INPUT_WORDS) * samples);
    bench.write(CROSSTILE_REG_INPUT_FORMAT, CROSSTILE_FORMAT_FLOAT32);
    bench.write(CROSSTILE_REG_SAMPLES, samples);
}

void submit(crosstile_chip& chip, std::uint32_t command, std::size_t outputs = 0) {
    chip.outputs = outputs;
    chip.bench.write(CROSSTILE_REG_IRQ_STATUS, CROSSTILE_IRQ_DONE | CROSSTILE_IRQ_ERROR);
    chip.bench.write(CROSSTILE_REG_IRQ_ENABLE, CROSSTILE_IRQ_DONE | CROSSTILE_IRQ_ERROR);
    chip.bench.write(CROSSTILE_REG_COMMAND, command);
}

void submit_image(crosstile_chip* chip, const void* image, std::size_t bytes, std::int32_t mode) {
    Bench& bench = ready_for_job(chip, false);
    set_buffer(bench, CROSSTILE_REG_WEIGHTS_ADDRESS, needed(image, "image"), bytes);
    bench.write(CROSSTILE_REG_MODE, static_cast<std::uint32_t>(mode));
    submit(*chip, CROSSTILE_COMMAND_LOAD);
}

crosstile::CompileOptions compile_options(const crosstile_network_options& given) {
    if (given.task < CROSSTILE_TASK_DEFAULT || given.task > CROSSTILE_TASK_TRAINING) {
        throw std::runtime_error("task: expected one of the CROSSTILE_TASK values");
    }
    return {.for_training = given.task == CROSSTILE_TASK_DEFAULT
                                ? std::nullopt
                                : std::optional(given.task == CROSSTILE_TASK_TRAINING),
            .batch = given.batch == 0 ? std::nullopt : std::optional(given.batch),
            .seed = given.seed,
            .weights = given.weights == nullptr ? "" : given.weights,
            .dimensions = crosstile::strings_of(given.dimensions)};
}

/// Runs what is due now. The kernel would print a warning if it were started for nothing.
void settle() {
    while (sc_core::sc_get_status() == sc_core::SC_ELABORATION ||
           sc_core::sc_pending_activity_at_current_time()) {
        sc_core::sc_start(sc_core::SC_ZERO_TIME);
    }
}

void advance_to(std::uint64_t time) {
    if (time < crosstile_now() || time > latest_time) {
        throw std::runtime_error("expected a time from " + std::to_string(crosstile_now()) +
                                 " ps, which is now, to 2^63 - 1 ps, got " + std::to_string(time));
    }
    if (time > crosstile_now()) {
        sc_core::sc_start(sc_time::from_value(time - crosstile_now()));
    }
    if (!all_chips().empty()) {
        settle();
    }
}

void throw_if_failed(Bench& bench) {
    if (has_status(bench, CROSSTILE_STATUS_ERROR) &&
        !has_status(bench, CROSSTILE_STATUS_BUSY | CROSSTILE_STATUS_DONE)) {
        throw std::runtime_error(bench.error_message());
    }
}

}  // namespace

// Debian's SystemC names this symbol, though only its own main would call it.
extern "C" __attribute__((weak)) int sc_main(int /*count*/, char** /*words*/) { return 1; }

const char* crosstile_last_error() { return last_error.c_str(); }

crosstile_chip* crosstile_open(const char* config, const crosstile_options* options) {
    crosstile_chip* chip = nullptr;
    guarded([&] {
        if (sc_core::sc_get_status() != sc_core::SC_ELABORATION) {
            throw std::runtime_error(
                "open every chip before time first advances: a process elaborates SystemC once");
        }
        if (sc_core::sc_get_time_resolution() != sc_time(1, sc_core::SC_PS)) {
            throw std::runtime_error(
                "this process has a SystemC platform; use <crosstile/accelerator.h>");
        }
        chip = &all_chips().emplace_back(needed(config, "config"),
                                         options == nullptr ? crosstile_options{} : *options);
    });
    return chip;
}

void crosstile_close(crosstile_chip* chip) {
    if (chip != nullptr) {
        guarded([&] { chip->bench.close(); });
    }
}

int crosstile_submit_workload(crosstile_chip* chip, const char* workload,
                              const crosstile_network_options* options) {
    return guarded([&] {
        const auto given = options == nullptr ? crosstile_network_options{} : *options;
        const auto image = ready_for_job(chip, false)
                               .compile(needed(workload, "workload"), compile_options(given));
        submit_image(chip, image.data(), image.size(), given.mode);
    });
}

int crosstile_submit_image(crosstile_chip* chip, const void* image, size_t bytes, int32_t mode) {
    return guarded([&] { submit_image(chip, image, bytes, mode); });
}

int crosstile_submit_inference(crosstile_chip* chip, const float* inputs, uint32_t samples) {
    return guarded([&] {
        Bench& bench = ready_for_job(chip, true);
        set_inputs(bench, inputs, samples);
        const std::size_t outputs = bench.read_wide(CROSSTILE_REG_OUTPUT_WORDS) * samples;
        set_buffer(bench, CROSSTILE_REG_OUTPUT_ADDRESS, nullptr, 4 * outputs);
        submit(*chip, CROSSTILE_COMMAND_INFER, outputs);
    });
}

int crosstile_submit_training(crosstile_chip* chip, const float* inputs, const void* targets,
                              uint32_t samples, float learning_rate) {
    return guarded([&] {
        Bench& bench = ready_for_job(chip, true);
        set_inputs(bench, inputs, samples);
        set_buffer(bench, CROSSTILE_REG_TARGET_ADDRESS, needed(targets, "targets"),
                   4 * bench.read_wide(CROSSTILE_REG_TARGET_WORDS) * samples);
        bench.write(CROSSTILE_REG_LEARNING_RATE, std::bit_cast<std::uint32_t>(learning_rate));
        submit(*chip, CROSSTILE_COMMAND_TRAIN);
    });
}

uint64_t crosstile_now() { return sc_core::sc_time_stamp().value(); }

int crosstile_advance_to(uint64_t time) {
    return guarded([&] { advance_to(time); });
}

int crosstile_wait(crosstile_chip* chip, uint64_t deadline) {
    return guarded([&] {
        Bench& bench = bench_of(chip);
        settle();
        while (has_status(bench, CROSSTILE_STATUS_BUSY) && crosstile_now() < deadline) {
            advance_to(std::min<std::uint64_t>(
                deadline, crosstile_now() + sc_core::sc_time_to_pending_activity().value()));
        }
        throw_if_failed(bench);
    });
}

uint32_t crosstile_status(crosstile_chip* chip) {
    std::uint32_t status = CROSSTILE_STATUS_ERROR;
    crosstile_read_register(chip, CROSSTILE_REG_STATUS, &status);
    return status;
}

int crosstile_irq(crosstile_chip* chip) {
    bool is_high = false;
    const int failure = guarded([&] {
        Bench& bench = bench_of(chip);
        if (sc_core::sc_get_status() != sc_core::SC_ELABORATION) {
            settle();  // the line follows a register a delta cycle later
        }
        is_high = bench.irq();
    });
    return is_high ? 1 : failure;
}

int crosstile_read_outputs(crosstile_chip* chip, float* outputs, size_t count) {
    return guarded([&] {
        Bench& bench = bench_of(chip);
        throw_if_failed(bench);
        if (chip->outputs == 0 || !has_status(bench, CROSSTILE_STATUS_DONE)) {
            throw std::runtime_error(
                "there are no outputs: the last job is no inference that has ended");
        }
        if (count != chip->outputs) {
            throw std::runtime_error("count: expected " + std::to_string(chip->outputs) + ", got " +
                                     std::to_string(count));
        }
        bench.read_memory(place_of(CROSSTILE_REG_OUTPUT_ADDRESS), needed(outputs, "outputs"),
                          4 * count);
    });
}

int crosstile_read_counters(crosstile_chip* chip, crosstile_counters* counters) {
    return guarded([&] {
        Bench& bench = bench_of(chip);
        *needed(counters, "counters") = {bench.read_wide(CROSSTILE_REG_MATVECS),
                                         bench.read_wide(CROSSTILE_REG_RETRY_MATVECS),
                                         bench.read_wide(CROSSTILE_REG_TRANSFER_MATVECS),
                                         bench.read_wide(CROSSTILE_REG_RANK_ONE_UPDATES),
                                         bench.read_wide(CROSSTILE_REG_PULSES),
                                         bench.read_wide(CROSSTILE_REG_ADC_CONVERSIONS),
                                         bench.read_wide(CROSSTILE_REG_TIME_PS),
                                         bench.read_wide(CROSSTILE_REG_ENERGY_FJ),
                                         bench.read_wide(CROSSTILE_REG_DMA_BYTES),
                                         bench.read_wide(CROSSTILE_REG_DMA_TIME_PS)};
    });
}

const char* crosstile_report(crosstile_chip* chip) {
    const int failure = guarded([&] {
        std::string report = bench_of(chip).accelerator().report();
        if (report.empty()) {
            throw std::runtime_error(
                "there is no report until an inference or a training job has ended");
        }
        chip->report = std::move(report);
    });
    return failure == 0 ? chip->report.c_str() : nullptr;
}

int crosstile_save_weights(crosstile_chip* chip, const char* folder) {
    return guarded(
        [&] { ready_for_job(chip, true).accelerator().save_weights(needed(folder, "folder")); });
}

int crosstile_read_register(crosstile_chip* chip, uint32_t offset, uint32_t* value) {
    return guarded([&] { *needed(value, "value") = bench_of(chip).read(offset); });
}

int crosstile_write_register(crosstile_chip* chip, uint32_t offset, uint32_t value) {
    return guarded([&] {
        Bench& bench = bench_of(chip);
        if (offset == CROSSTILE_REG_COMMAND && !has_status(bench, CROSSTILE_STATUS_BUSY)) {
            chip->outputs = 0;
        }
        bench.write(offset, value);
    });
}

int crosstile_read_memory(crosstile_chip* chip, uint64_t address, void* data, size_t bytes) {
    return guarded([&] { bench_of(chip).read_memory(address, needed(data, "data"), bytes); });
}

int crosstile_write_memory(crosstile_chip* chip, uint64_t address, const void* data, size_t bytes) {
    return guarded([&] { bench_of(chip).write_memory(address, needed(data, "data"), bytes); });
}
