#include "sim/cosim/c_interface/bench.h"

#include <cstring>
#include <sstream>

#include "crosstile/tile_peripheral.h"

namespace crosstile {
namespace {

std::unique_ptr<Peripheral> make_device(const std::string& config, const crosstile_options& given) {
    PeripheralOptions common;
    common.overrides = strings_of(given.overrides);
    common.dma_burst_bytes = 4096;
    if (given.is_single_tile != 0) {
        return std::make_unique<TilePeripheral>("device", config,
                                                TileOptions{common, given.tile_seed});
    }
    AcceleratorOptions options{common};
    options.most_tiles = given.most_tiles;
    options.threads = given.threads == 0 ? options.threads : given.threads;
    return std::make_unique<Accelerator>("device", config, options);
}

double checked_bandwidth(double bytes_per_second) {
    if (bytes_per_second != 0 && !(bytes_per_second >= 1)) {
        throw std::runtime_error("memory_bytes_per_second: expected 0, or 1 or more");
    }
    return bytes_per_second;
}

bool is_in_memory(std::uint64_t address, std::size_t bytes) {
    return address <= Bench::memory_bytes && bytes <= Bench::memory_bytes - address;
}

/// Calls visit(page, offset in it, bytes before, bytes) for each piece of a range.
template <typename Visit>
void for_each_piece(std::uint64_t address, std::size_t bytes, std::size_t page_bytes, Visit visit) {
    if (!is_in_memory(address, bytes)) {
        throw std::runtime_error("the range runs past the memory's 2^40 bytes");
    }
    for (std::size_t done = 0; done < bytes;) {
        const std::size_t within = (address + done) % page_bytes;
        const std::size_t piece = std::min(bytes - done, page_bytes - within);
        visit((address + done) / page_bytes, within, done, piece);
        done += piece;
    }
}

}  // namespace

std::vector<std::string> strings_of(const char* const* list) {
    std::vector<std::string> strings;
    for (; list != nullptr && *list != nullptr; ++list) {
        strings.emplace_back(*list);
    }
    return strings;
}

Bench::Bench(const sc_core::sc_module_name& name, const std::string& config,
             const crosstile_options& options)
    : sc_module(name),
      config_(config),
      overrides_(strings_of(options.overrides)),
      bytes_per_second_(checked_bandwidth(options.memory_bytes_per_second)),
      device_(make_device(config, options)) {
    bus_.bind(device_->target);
    device_->dma.bind(memory_);
    device_->irq.bind(irq_);
    memory_.register_b_transport(this, &Bench::serve_dma);
}

// Through the export, since a port works only after elaboration, and that would bar further chips.
void Bench::access(tlm::tlm_command command, std::uint32_t offset, std::uint32_t& value) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(offset);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload.set_data_length(sizeof(value));
    payload.set_streaming_width(sizeof(value));
    sc_core::sc_time delay;
    device_->target.get_base_interface().b_transport(payload, delay);
    if (!payload.is_response_ok()) {
        std::ostringstream text;
        text << "register 0x" << std::hex << offset << ": " << payload.get_response_string();
        throw std::runtime_error(text.str());
    }
}

std::uint32_t Bench::read(std::uint32_t offset) {
    std::uint32_t value = 0;
    access(tlm::TLM_READ_COMMAND, offset, value);
    return value;
}

std::uint64_t Bench::read_wide(std::uint32_t offset) {
    return read(offset) | std::uint64_t{read(offset + 4)} << 32U;
}

void Bench::write(std::uint32_t offset, std::uint32_t value) {
    access(tlm::TLM_WRITE_COMMAND, offset, value);
}

void Bench::write_wide(std::uint32_t offset, std::uint64_t value) {
    write(offset, static_cast<std::uint32_t>(value));
    write(offset + 4, static_cast<std::uint32_t>(value >> 32U));
}

void Bench::read_memory(std::uint64_t address, void* data, std::size_t bytes) const {
    for_each_piece(
        address, bytes, page_bytes,
        [&](std::uint64_t page, std::size_t within, std::size_t before, std::size_t piece) {
            unsigned char* to = static_cast<unsigned char*>(data) + before;
            const auto held = pages_.find(page);
            held == pages_.end() ? std::memset(to, 0, piece)
                                 : std::memcpy(to, held->second.data() + within, piece);
        });
}

void Bench::write_memory(std::uint64_t address, const void* data, std::size_t bytes) {
    for_each_piece(
        address, bytes, page_bytes,
        [&](std::uint64_t page, std::size_t within, std::size_t before, std::size_t piece) {
            std::memcpy(pages_[page].data() + within,
                        static_cast<const unsigned char*>(data) + before, piece);
        });
}

void Bench::serve_dma(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    const std::uint64_t address = payload.get_address();
    const unsigned bytes = payload.get_data_length();
    if (!is_in_memory(address, bytes)) {
        payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        return;
    }
    payload.is_read() ? read_memory(address, payload.get_data_ptr(), bytes)
                      : write_memory(address, payload.get_data_ptr(), bytes);
    if (bytes_per_second_ > 0) {
        delay += sc_core::sc_time(bytes / bytes_per_second_, sc_core::SC_SEC);
    }
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

void Bench::close() {
    write(CROSSTILE_REG_RESET, 1);
    pages_.clear();
}

const Accelerator& Bench::accelerator() const {
    const auto* accelerator = dynamic_cast<const Accelerator*>(device_.get());
    if (accelerator == nullptr) {
        throw std::runtime_error("a single tile takes no network; drive it through its registers");
    }
    return *accelerator;
}

std::vector<std::uint8_t> Bench::compile(const std::string& workload,
                                         CompileOptions options) const {
    options.overrides = overrides_;
    return compile_network(config_, workload, options);
}

}  // namespace crosstile
