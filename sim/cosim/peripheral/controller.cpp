#include "sim/cosim/peripheral/controller.h"

#include <cmath>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#include "sim/cost/machine_spec.h"

namespace crosstile {
namespace {

/// The importers and the compiler run in the thread, so it gets a process's usual stack.
constexpr std::size_t stack_bytes = std::size_t{8} << 20U;

using AccessTable = std::array<RegisterFile::Access, CROSSTILE_MAP_BYTES / 4>;

constexpr AccessTable make_access_table() {
    using enum RegisterFile::Access;
    constexpr auto READ = read_only;
    constexpr auto WRITE = action;
    constexpr auto CLEAR = action;
    constexpr auto READ_WRITE = storage;
    AccessTable table{};
#define CROSSTILE_ENTER(name, bytes, access) \
    std::fill_n(table.begin() + CROSSTILE_REG_##name / 4, (bytes) / 4, access);
    CROSSTILE_FOR_EACH_REGISTER(CROSSTILE_ENTER)
#undef CROSSTILE_ENTER
    return table;
}

std::uint64_t rounded_to_counter(double value) {
    return value >= 0x1p64 ? UINT64_MAX : static_cast<std::uint64_t>(std::round(value));
}

/// The address sanitizer loses track of a SystemC thread's stack, so it cannot clear the guards of
/// frames that an exception has unwound, and would take later frames there for overflows.
[[gnu::noinline]] void forget_unwound_frames() {
#ifdef __SANITIZE_ADDRESS__
    constexpr std::size_t depth = stack_bytes / 2;
    __asan_unpoison_memory_region(static_cast<char*>(__builtin_frame_address(0)) - depth, depth);
#endif
}

Ticks clock_period(const Engine& engine) {
    const Seconds cycle = machine_spec(engine.config(), engine.hardware_task()).core.cycle;
    return std::max<Ticks>(Timebase().ticks(cycle), 1);
}

}  // namespace

Controller::Controller(const sc_core::sc_module_name& name, Peripheral& owner,
                       std::unique_ptr<Engine> engine, const HostDmaSpec& dma)
    : sc_module(name),
      owner_(owner),
      engine_(std::move(engine)),
      dma_(owner.dma, dma),
      port_("port", owner.target, *this, clock_period(*engine_)) {
    clear_registers();
    SC_THREAD(work);
    set_stack_size(stack_bytes);
    SC_METHOD(drive_irq);
    sensitive << irq_changed_;
    SC_METHOD(watch_reset);
    sensitive << owner.reset;
}

RegisterFile::Access Controller::access(std::uint64_t offset) const {
    static constexpr AccessTable table = make_access_table();
    return offset < CROSSTILE_MAP_BYTES ? table[offset / 4] : Access::none;
}

std::uint32_t Controller::read(std::uint64_t offset) const { return registers_[offset]; }

void Controller::write(std::uint64_t offset, std::uint32_t value, const sc_core::sc_time& delay) {
    if (is_held_in_reset_) {
        return;
    }
    if (offset == CROSSTILE_REG_COMMAND) {
        accept(value, delay);
    } else if (offset == CROSSTILE_REG_IRQ_STATUS) {
        registers_[offset] &= ~value;
    } else if (offset != CROSSTILE_REG_RESET) {
        registers_[offset] = value;
    } else if (value != 0) {
        reset_device();
    }
    irq_changed_.notify(sc_core::SC_ZERO_TIME);
}

// BUSY shows at once, so an initiator that runs ahead of the kernel never reads the last job's
// DONE.
void Controller::accept(std::uint32_t command, const sc_core::sc_time& delay) {
    if ((registers_[CROSSTILE_REG_STATUS] & CROSSTILE_STATUS_BUSY) != 0) {
        show_failure({CROSSTILE_ERROR_BUSY, "COMMAND: a job is under way"});
        return;
    }
    show_failure({CROSSTILE_ERROR_NONE});
    registers_[CROSSTILE_REG_STATUS] &= CROSSTILE_STATUS_LOADED;
    registers_[CROSSTILE_REG_STATUS] |= CROSSTILE_STATUS_BUSY;
    pending_ = {registers_, sc_core::sc_time_stamp() + delay};
    pending_->registers[CROSSTILE_REG_COMMAND] = command;
    wake_.notify(sc_core::SC_ZERO_TIME);
}

void Controller::clear_registers() {
    const Hardware& hardware = engine_->config().hardware;
    registers_ = {};
    registers_[CROSSTILE_REG_ID] = engine_->id();
    registers_[CROSSTILE_REG_VERSION] = CROSSTILE_MAP_VERSION;
    registers_[CROSSTILE_REG_TILE_ROWS] = static_cast<std::uint32_t>(hardware.tile_rows);
    registers_[CROSSTILE_REG_TILE_COLUMNS] = static_cast<std::uint32_t>(hardware.tile_columns);
    error_message_.clear();
}

// The thread may be inside somebody else's b_transport, so it is asked to stop and never killed.
void Controller::reset_device() {
    clear_registers();
    pending_.reset();
    dma_.is_aborted = true;
    engine_->abort();
    wake_.notify(sc_core::SC_ZERO_TIME);
    irq_changed_.notify(sc_core::SC_ZERO_TIME);
}

void Controller::show_failure(const Failure& failure) {
    error_message_ = failure.message;
    registers_[CROSSTILE_REG_ERROR] = failure.code;
    registers_.set_wide(CROSSTILE_REG_ERROR_ADDRESS, failure.address);
    std::array<std::uint32_t, CROSSTILE_ERROR_TEXT_BYTES / 4> text{};
    failure.message.copy(reinterpret_cast<char*>(text.data()), sizeof(text) - 1);
    std::copy(text.begin(), text.end(), &registers_[CROSSTILE_REG_ERROR_TEXT]);
    if (failure.code != CROSSTILE_ERROR_NONE) {
        registers_[CROSSTILE_REG_STATUS] |= CROSSTILE_STATUS_ERROR;
        registers_[CROSSTILE_REG_IRQ_STATUS] |= CROSSTILE_IRQ_ERROR;
    }
}

void Controller::show_state() {
    const EngineState state = engine_->state();
    registers_[CROSSTILE_REG_STATUS] &= ~(CROSSTILE_STATUS_BUSY | CROSSTILE_STATUS_LOADED);
    registers_[CROSSTILE_REG_STATUS] |= state.is_loaded ? CROSSTILE_STATUS_LOADED : 0;
    registers_[CROSSTILE_REG_BATCH] = static_cast<std::uint32_t>(state.batch);
    registers_[CROSSTILE_REG_TILES] = static_cast<std::uint32_t>(state.tiles);
    registers_[CROSSTILE_REG_TAKES_LABELS] = state.takes_labels ? 1 : 0;
    registers_.set_real(CROSSTILE_REG_LOSS, static_cast<float>(state.loss));
    for (const auto& [offset, value] :
         {std::pair{CROSSTILE_REG_INPUT_WORDS, state.input_words},
          {CROSSTILE_REG_OUTPUT_WORDS, state.output_words},
          {CROSSTILE_REG_TARGET_WORDS, state.target_words},
          {CROSSTILE_REG_MATVECS, state.counts[Count::matvecs]},
          {CROSSTILE_REG_RETRY_MATVECS, state.counts[Count::retry_matvecs]},
          {CROSSTILE_REG_TRANSFER_MATVECS, state.counts[Count::transfer_matvecs]},
          {CROSSTILE_REG_RANK_ONE_UPDATES, state.counts[Count::rank_one_updates]},
          {CROSSTILE_REG_PULSES, state.counts[Count::pulses]},
          {CROSSTILE_REG_ADC_CONVERSIONS, state.counts[Count::adc_conversions]}}) {
        registers_.set_wide(offset, static_cast<std::uint64_t>(value));
    }
    registers_.set_wide(CROSSTILE_REG_TIME_PS, rounded_to_counter(state.time.value() * 1e12));
    registers_.set_wide(CROSSTILE_REG_ENERGY_FJ, rounded_to_counter(state.energy.value() * 1e15));
    registers_.set_wide(CROSSTILE_REG_DMA_BYTES, dma_.bytes_moved);
    registers_.set_wide(CROSSTILE_REG_DMA_TIME_PS, dma_.time_taken);
}

void Controller::work() {
    while (true) {
        if (dma_.is_aborted) {
            engine_->unload();
            engine_->clear_counters();
            dma_.clear_counters();
            dma_.is_aborted = false;
        } else if (!pending_) {
            wait(wake_);
        } else if (pending_->start > sc_core::sc_time_stamp()) {
            wait(pending_->start - sc_core::sc_time_stamp(), wake_);
        } else {
            const RegisterValues latched = pending_->registers;
            pending_.reset();
            const std::optional<Failure> failure = try_job(latched);
            forget_unwound_frames();
            if (dma_.is_aborted) {
                continue;  // the registers belong to whatever came after the reset
            }
            show_state();
            if (failure) {
                show_failure(*failure);
            } else {
                registers_[CROSSTILE_REG_STATUS] |= CROSSTILE_STATUS_DONE;
                registers_[CROSSTILE_REG_IRQ_STATUS] |= CROSSTILE_IRQ_DONE;
            }
            irq_changed_.notify(sc_core::SC_ZERO_TIME);
        }
    }
}

std::optional<Controller::Failure> Controller::try_job(const RegisterValues& registers) {
    try {
        HostJob job(registers, dma_);
        if (job.command() == CROSSTILE_COMMAND_CLEAR_COUNTERS) {
            engine_->clear_counters();
            dma_.clear_counters();
        } else {
            engine_->run(job);
        }
        return std::nullopt;
    } catch (const JobError& error) {
        return Failure{error.code, error.what()};
    } catch (const BusError& error) {
        return Failure{CROSSTILE_ERROR_BUS, error.what(), error.address};
    } catch (const sc_core::sc_unwind_exception&) {
        throw;
    } catch (const sc_core::sc_report&) {
        throw;  // the host's own error, from within its bus
    } catch (const std::exception& error) {
        engine_->unload();
        return Failure{CROSSTILE_ERROR_FAILED, error.what()};
    }
}

void Controller::drive_irq() {
    owner_.irq.write(
        (registers_[CROSSTILE_REG_IRQ_STATUS] & registers_[CROSSTILE_REG_IRQ_ENABLE]) != 0);
}

void Controller::watch_reset() {
    is_held_in_reset_ = owner_.reset.read();
    if (is_held_in_reset_) {
        reset_device();
    }
}

}  // namespace crosstile
