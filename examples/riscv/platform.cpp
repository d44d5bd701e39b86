// A RISC-V virtual platform: a processor, a RAM, a console and the accelerator on one bus. Its exit
// status is the firmware's.

#include <crosstile/accelerator.h>
#include <zlib.h>

#include <iostream>
#include <optional>

#include "../platform/memory.h"
#include "bus.h"
#include "processor.h"

namespace {

class Console : public sc_core::sc_module {
public:
    tlm_utils::simple_target_socket<Console> socket{"socket"};
    std::optional<int> exit_status;

    explicit Console(const sc_core::sc_module_name& name) : sc_module(name) {
        socket.register_b_transport(this, &Console::serve);
    }

private:
    void serve(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
        if (payload.get_address() == CONSOLE_PUT) {
            std::cout << *payload.get_data_ptr();
        } else {
            exit_status = *payload.get_data_ptr();
        }
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }
};

/// Copies a file, unpacked if it is gzipped, into the RAM.
boot_file load(const std::string& path, Memory& ram, std::uint32_t address) {
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
    const std::uint32_t room = RAM_BASE + RAM_BYTES - address;
    const int bytes = file ? gzread(file.get(), &ram.bytes[address - RAM_BASE], room) : -1;
    if (bytes <= 0 || static_cast<std::uint32_t>(bytes) == room) {
        throw std::runtime_error(path + ": cannot read it, or it does not fit the RAM");
    }
    return {address, static_cast<std::uint32_t>(bytes)};
}

void load_all(Memory& ram, const std::string& network, const std::string& dataset,
              std::uint32_t samples) {
    const auto after = [](const boot_file& file) { return file.address + file.bytes; };
    load(FIRMWARE, ram, RAM_BASE);
    boot_info boot{};
    boot.network = load(network, ram, BOOT_INFO + sizeof(boot));
    boot.images = load(dataset + "/t10k-images-idx3-ubyte.gz", ram, after(boot.network));
    boot.labels = load(dataset + "/t10k-labels-idx1-ubyte.gz", ram, after(boot.images));
    boot.samples = samples;
    std::memcpy(&ram.bytes[BOOT_INFO - RAM_BASE], &boot, sizeof(boot));
}

int simulate(const std::string& config, const std::string& network, const std::string& dataset,
             std::uint32_t samples) {
    tlm::tlm_global_quantum::instance().set(sc_core::sc_time(10, sc_core::SC_US));
    Processor processor("processor");
    Bus bus("bus");
    Memory ram("ram", RAM_BYTES);
    Console console("console");
    crosstile::Accelerator accelerator("accelerator", config);
    sc_core::sc_signal<bool> irq("irq");

    processor.socket.bind(bus.initiators);
    accelerator.dma.bind(bus.initiators);
    bus.map(RAM_BASE, RAM_BYTES, ram.socket);
    bus.map(CONSOLE_BASE, 8, console.socket);
    bus.map(ACCELERATOR_BASE, CROSSTILE_MAP_BYTES, accelerator.target);
    accelerator.irq.bind(irq);
    processor.irq.bind(irq);

    load_all(ram, network, dataset, samples);
    sc_core::sc_start();  // until the processor sleeps for good
    if (!console.exit_status) {
        throw std::runtime_error("the firmware waits for an interrupt that will not come");
    }
    std::cerr << "the firmware ended at " << sc_core::sc_time_stamp().to_seconds() * 1e3 << " ms\n";
    return *console.exit_status;
}

}  // namespace

int sc_main(int count, char** words) {
    if (count != 5 || std::atoi(words[4]) < 1) {
        std::cerr << "usage: riscv_platform CONFIG COMPILED_NETWORK DATASET SAMPLES\n";
        return 2;
    }
    try {
        return simulate(words[1], words[2], words[3], std::atoi(words[4]));
    } catch (const std::exception& error) {
        std::cerr << "error: " << error.what() << "\n";
        return 1;
    }
}
