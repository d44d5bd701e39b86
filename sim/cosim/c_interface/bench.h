#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <unordered_map>

#include "crosstile/accelerator.h"
#include "crosstile/cosim.h"

namespace crosstile {

/// A peripheral with a memory, for a caller outside the kernel. Faults throw std::runtime_error.
class Bench : public sc_core::sc_module {
public:
    static constexpr std::uint64_t memory_bytes = std::uint64_t{1} << 40U;

    Bench(const sc_core::sc_module_name& name, const std::string& config,
          const crosstile_options& options);

    [[nodiscard]] std::uint32_t read(std::uint32_t offset);
    [[nodiscard]] std::uint64_t read_wide(std::uint32_t offset);
    void write(std::uint32_t offset, std::uint32_t value);
    void write_wide(std::uint32_t offset, std::uint64_t value);
    void read_memory(std::uint64_t address, void* data, std::size_t bytes) const;
    void write_memory(std::uint64_t address, const void* data, std::size_t bytes);
    /// Resets the device and frees the memory. The modules must stay until the process ends.
    void close();

    [[nodiscard]] bool irq() const { return irq_.read(); }
    [[nodiscard]] const std::string& error_message() const { return device_->error_message(); }
    [[nodiscard]] const Accelerator& accelerator() const;
    [[nodiscard]] std::vector<std::uint8_t> compile(const std::string& workload,
                                                    CompileOptions options) const;

private:
    static constexpr std::size_t page_bytes = 65536;

    void access(tlm::tlm_command command, std::uint32_t offset, std::uint32_t& value);
    void serve_dma(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);

    std::string config_;
    std::vector<std::string> overrides_;
    double bytes_per_second_;
    std::unique_ptr<Peripheral> device_;
    tlm_utils::simple_initiator_socket<Bench> bus_{"bus"};
    tlm_utils::simple_target_socket<Bench> memory_{"memory"};
    sc_core::sc_signal<bool> irq_{"irq"};
    std::unordered_map<std::uint64_t, std::array<unsigned char, page_bytes>> pages_;
};

/// The strings of a list that ends with a null pointer, or is one.
std::vector<std::string> strings_of(const char* const* list);

}  // namespace crosstile
