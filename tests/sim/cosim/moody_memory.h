#pragma once

#include <deque>
#include <random>
#include <systemc>
#include <tlm>
#include <vector>

namespace crosstile::test {

/// A host memory that answers in every way that the base protocol allows, at random, and now and
/// then takes back its direct pointer. Without a seed it is plain: 1 ns a byte, and no DMI.
class MoodyMemory : public sc_core::sc_module, public tlm::tlm_fw_transport_if<> {
public:
    tlm::tlm_target_socket<> socket{"socket"};
    std::vector<unsigned char> bytes = std::vector<unsigned char>(1U << 20U);
    bool offers_dmi = false;
    std::int64_t transactions = 0;

    SC_HAS_PROCESS(MoodyMemory);
    MoodyMemory(const sc_core::sc_module_name& name, unsigned seed);

    /// Moves the contents, so that the sanitizer sees any use of the old pointer.
    void revoke_dmi();

    void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
    tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override;
    unsigned transport_dbg(tlm::tlm_generic_payload& /*payload*/) override { return 0; }
    bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) override;

private:
    struct Request {
        tlm::tlm_generic_payload* payload;
        sc_core::sc_time due;
        bool has_ended;
    };

    unsigned below(unsigned limit) { return is_moody_ ? random_() % limit : 0; }
    sc_core::sc_time some_time() { return {static_cast<double>(below(40)), sc_core::SC_NS}; }
    void execute(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
    void respond();

    bool is_moody_;
    std::mt19937 random_;
    std::deque<Request> requests_;
    sc_core::sc_event requested_;
    sc_core::sc_event response_ended_;
};

}  // namespace crosstile::test
