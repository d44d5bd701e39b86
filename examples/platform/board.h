#pragma once

#include <crosstile/accelerator.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <functional>

#include "memory.h"

/// An accelerator, its memory, and a thread that plays the processor.
class Board : public sc_core::sc_module {
public:
    using Program = std::function<void(Board&)>;

    crosstile::Accelerator chip;

#if SC_VERSION_MAJOR < 3  // SystemC 3 deprecates the macro
    SC_HAS_PROCESS(Board);
#endif
    Board(const sc_core::sc_module_name& name, const std::string& config,
          const crosstile::AcceleratorOptions& options, Program program)
        : sc_module(name), chip("chip", config, options), program_(std::move(program)) {
        bus_.bind(chip.target);
        chip.dma.bind(memory_.socket);
        chip.irq.bind(irq_);
        SC_THREAD(run);
    }

    template <typename Word = std::uint32_t>
    Word read(unsigned offset) {
        Word value = 0;
        access(tlm::TLM_READ_COMMAND, offset, &value, sizeof(value));
        return value;
    }
    template <typename Word>
    void write(unsigned offset, Word value) {
        access(tlm::TLM_WRITE_COMMAND, offset, &value, sizeof(value));
    }

    /// Copies values into the memory, and points a buffer's two registers at them.
    template <typename Value>
    std::uint64_t place(unsigned address_register, const std::vector<Value>& values) {
        const std::uint64_t address = memory_.bytes.size();
        const auto* first = reinterpret_cast<const unsigned char*>(values.data());
        // Growing may move the bytes, so the chip must drop its direct pointer.
        memory_.socket->invalidate_direct_mem_ptr(0, UINT64_MAX);
        memory_.bytes.insert(memory_.bytes.end(), first, first + values.size() * sizeof(Value));
        write(address_register, address);
        write(address_register + 8, std::uint64_t{values.size() * sizeof(Value)});
        return address;
    }

    /// Starts a job and sleeps until the interrupt.
    void command(std::uint32_t code) {
        write(CROSSTILE_REG_IRQ_ENABLE, CROSSTILE_IRQ_DONE | CROSSTILE_IRQ_ERROR);
        write(CROSSTILE_REG_COMMAND, code);
        while (!irq_.read()) {
            wait(irq_.posedge_event());
        }
        write(CROSSTILE_REG_IRQ_STATUS, read(CROSSTILE_REG_IRQ_STATUS));
        if (read(CROSSTILE_REG_ERROR) != CROSSTILE_ERROR_NONE) {
            throw std::runtime_error(chip.error_message());
        }
    }

    void load(const std::vector<std::uint8_t>& image, std::uint32_t mode) {
        place(CROSSTILE_REG_WEIGHTS_ADDRESS, image);
        write(CROSSTILE_REG_MODE, mode);
        command(CROSSTILE_COMMAND_LOAD);
    }

    std::vector<float> infer(const std::vector<float>& inputs) {
        std::vector<float> outputs(set_inputs(inputs) *
                                   read<std::uint64_t>(CROSSTILE_REG_OUTPUT_WORDS));
        const std::uint64_t address = place(CROSSTILE_REG_OUTPUT_ADDRESS, outputs);
        command(CROSSTILE_COMMAND_INFER);
        std::memcpy(outputs.data(), &memory_.bytes[address], outputs.size() * sizeof(float));
        return outputs;
    }

    void train(const std::vector<float>& inputs, const std::vector<std::int32_t>& labels) {
        set_inputs(inputs);
        place(CROSSTILE_REG_TARGET_ADDRESS, labels);
        command(CROSSTILE_COMMAND_TRAIN);
    }

private:
    void run() { program_(*this); }

    std::uint32_t set_inputs(const std::vector<float>& inputs) {
        const auto samples = static_cast<std::uint32_t>(
            inputs.size() / read<std::uint64_t>(CROSSTILE_REG_INPUT_WORDS));
        place(CROSSTILE_REG_INPUT_ADDRESS, inputs);
        write(CROSSTILE_REG_SAMPLES, samples);
        return samples;
    }

    void access(tlm::tlm_command command, unsigned offset, void* data, unsigned bytes) {
        tlm::tlm_generic_payload payload;
        payload.set_command(command);
        payload.set_address(offset);
        payload.set_data_ptr(static_cast<unsigned char*>(data));
        payload.set_data_length(bytes);
        payload.set_streaming_width(bytes);
        sc_core::sc_time delay;
        bus_->b_transport(payload, delay);
        wait(delay);
        if (!payload.is_response_ok()) {
            throw std::runtime_error(payload.get_response_string());
        }
    }

    Program program_;
    Memory memory_{"memory", 0};
    tlm_utils::simple_initiator_socket<Board> bus_{"bus"};
    sc_core::sc_signal<bool> irq_{"irq"};
};
