#pragma once

#include <map>
#include <optional>
#include <string>
#include <systemc>
#include <tlm>
#include <vector>

namespace crosstile::test {

/// Sits on a hop, passes everything on, and notes each breach of the base protocol of IEEE 1666
/// (clauses 14 and 15.2) with the side that made it.
class ProtocolChecker : public sc_core::sc_module,
                        public tlm::tlm_fw_transport_if<>,
                        public tlm::tlm_bw_transport_if<> {
public:
    tlm::tlm_target_socket<> from_initiator{"from_initiator"};
    tlm::tlm_initiator_socket<> to_target{"to_target"};

    explicit ProtocolChecker(const sc_core::sc_module_name& name);

    void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
    tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override;
    tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override;
    unsigned transport_dbg(tlm::tlm_generic_payload& payload) override;
    bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) override;
    void invalidate_direct_mem_ptr(sc_dt::uint64 start, sc_dt::uint64 end) override;

    std::vector<std::string> initiator_faults;
    std::vector<std::string> target_faults;
    std::int64_t completed = 0;
    std::int64_t held_requests = 0;  ///< Whose END_REQ came later than the request.
    [[nodiscard]] std::size_t unfinished() const { return open_.size(); }

private:
    /// What only the initiator may set.
    struct Attributes {
        explicit Attributes(const tlm::tlm_generic_payload& payload);
        bool operator==(const Attributes&) const = default;

        tlm::tlm_command command;
        const unsigned char* data;
        unsigned length;
        unsigned width;
        const unsigned char* enables;
        std::vector<unsigned char> written;
    };
    struct Open {
        Attributes attributes;
        unsigned phase;
        sc_core::sc_time time;
    };

    void check_request(const tlm::tlm_generic_payload& payload);
    void check_response(const tlm::tlm_generic_payload& payload, const Attributes& before);
    void enter(tlm::tlm_generic_payload& payload, unsigned phase, const sc_core::sc_time& delay,
               bool is_forward);
    void check_answer(tlm::tlm_generic_payload& payload, tlm::tlm_sync_enum answer, unsigned sent,
                      unsigned phase, const sc_core::sc_time& sent_delay,
                      const sc_core::sc_time& delay, bool is_forward);
    void close(tlm::tlm_generic_payload& payload, const sc_core::sc_time& time);

    std::map<const tlm::tlm_generic_payload*, Open> open_;
    const tlm::tlm_generic_payload* request_ = nullptr;
    const tlm::tlm_generic_payload* response_ = nullptr;
    sc_core::sc_time response_ended_;
    int forward_calls_ = 0;
};

}  // namespace crosstile::test
