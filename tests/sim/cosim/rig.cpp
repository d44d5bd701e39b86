#include "tests/sim/cosim/rig.h"

#include "sim/io/npy.h"

namespace crosstile::test {

Rig::Rig(const sc_core::sc_module_name& name, Peripheral& device, unsigned memory_seed)
    : sc_module(name), memory("memory", memory_seed) {
    socket.bind(*this);
    socket.bind(register_checker.from_initiator);
    register_checker.to_target.bind(device.target);
    device.dma.bind(dma_checker.from_initiator);
    dma_checker.to_target.bind(memory.socket);
    device.irq.bind(irq);
    device.reset.bind(reset);
    SC_THREAD(play);
    set_stack_size(std::size_t{4} << 20U);
}

void Rig::play() {
    program_(*this);
    has_ended_ = true;
}

void Rig::run(Program program) {
    program_ = std::move(program);
    sc_core::sc_start();
    if (!has_ended_) {
        throw std::runtime_error("the host waits for ever");
    }
}

void Rig::access(tlm::tlm_command command, std::uint32_t offset, void* data, unsigned bytes,
                 sc_core::sc_time& ahead) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(offset);
    payload.set_data_ptr(static_cast<unsigned char*>(data));
    payload.set_data_length(bytes);
    payload.set_streaming_width(bytes);
    socket->b_transport(payload, ahead);
    if (!payload.is_response_ok()) {
        throw std::runtime_error(payload.get_response_string());
    }
}

std::uint64_t Rig::read(std::uint32_t offset, unsigned bytes) {
    std::uint64_t value = 0;
    sc_core::sc_time ahead;
    access(tlm::TLM_READ_COMMAND, offset, &value, bytes, ahead);
    return value;
}

void Rig::write(std::uint32_t offset, std::uint64_t value, unsigned bytes, sc_core::sc_time ahead) {
    access(tlm::TLM_WRITE_COMMAND, offset, &value, bytes, ahead);
}

void Rig::set_buffer(std::uint32_t address_register, std::uint64_t address, std::uint64_t bytes) {
    write(address_register, address, 8);
    write(address_register + 8, bytes, 8);
}

void Rig::start(std::uint32_t command, const sc_core::sc_time& ahead) {
    write(CROSSTILE_REG_IRQ_ENABLE, CROSSTILE_IRQ_DONE | CROSSTILE_IRQ_ERROR);
    write(CROSSTILE_REG_COMMAND, command, 4, ahead);
}

std::uint32_t Rig::finish() {
    while ((read(CROSSTILE_REG_STATUS) & CROSSTILE_STATUS_BUSY) != 0) {
        write(CROSSTILE_REG_IRQ_STATUS, UINT32_MAX);
        wait(irq.value_changed_event());
    }
    return static_cast<std::uint32_t>(read(CROSSTILE_REG_ERROR));
}

std::uint32_t Rig::command(std::uint32_t code) {
    start(code);
    return finish();
}

void Rig::load(const std::vector<std::uint8_t>& image) {
    place(CROSSTILE_REG_WEIGHTS_ADDRESS, weights_at, image);
    if (command(CROSSTILE_COMMAND_LOAD) != CROSSTILE_ERROR_NONE) {
        throw std::runtime_error(error_text());
    }
}

void Rig::set_job(const std::vector<float>& inputs) {
    const std::uint64_t samples = inputs.size() / wide(CROSSTILE_REG_INPUT_WORDS);
    place(CROSSTILE_REG_INPUT_ADDRESS, input_at, inputs);
    place(CROSSTILE_REG_OUTPUT_ADDRESS, output_at,
          std::vector<float>(samples * wide(CROSSTILE_REG_OUTPUT_WORDS), -1));
    write(CROSSTILE_REG_SAMPLES, samples);
    write(CROSSTILE_REG_INPUT_FORMAT, CROSSTILE_FORMAT_FLOAT32);
}

std::vector<float> Rig::outputs() {
    std::vector<float> values(wide(CROSSTILE_REG_OUTPUT_BYTES) / sizeof(float));
    std::memcpy(values.data(), &memory.bytes[output_at], values.size() * sizeof(float));
    return values;
}

std::vector<float> Rig::infer(const std::vector<float>& inputs) {
    set_job(inputs);
    return command(CROSSTILE_COMMAND_INFER) == CROSSTILE_ERROR_NONE ? outputs()
                                                                    : std::vector<float>();
}

std::string Rig::error_text() {
    std::string text;
    while (const auto letter = static_cast<char>(
               read(CROSSTILE_REG_ERROR_TEXT + static_cast<std::uint32_t>(text.size()), 1))) {
        text += letter;
    }
    return text;
}

std::vector<std::string> Rig::device_faults() const {
    std::vector<std::string> faults = register_checker.target_faults;
    faults.insert(faults.end(), dma_checker.initiator_faults.begin(),
                  dma_checker.initiator_faults.end());
    if (register_checker.unfinished() + dma_checker.unfinished() > 0) {
        faults.emplace_back("a transaction never ended");
    }
    return faults;
}

TinyNetwork::TinyNetwork() {
    write_npy(folder_.path() / "w.npy", {{2, 3}, {0.125F, 0.25F, 0.375F, -0.125F, 0, 0.125F}});
    workload =
        folder_.write("tiny.yaml",
                      "input: [3]\nbatch: 2\nlayers:\n"
                      "  - {name: fc, type: linear, out_features: 2, bias: false, weight: w.npy}\n"
                      "  - {name: act, type: relu}\n");
}

std::vector<std::uint8_t> TinyNetwork::compile(const std::string& config,
                                               const CompileOptions& options) const {
    return compile_network(config, workload, options);
}

AcceleratorOptions small_chip(const std::vector<std::string>& overrides) {
    AcceleratorOptions options;
    options.overrides = overrides;
    options.most_tiles = 8;
    return options;
}

}  // namespace crosstile::test
