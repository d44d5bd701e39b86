#pragma once

#include <optional>
#include <systemc>
#include <tlm>

#include "models/base/prefetch.h"
#include "models/transport/extension.h"
#include "models/transport/kernel_clock.h"

namespace crosstile {

/// A TLM-2.0 target that completes each transaction in the call that starts it. It speaks the
/// protocol once for every module, and both transports share one timing path. A unit that learns
/// its end time only later asks the envelope's awaiter to defer the request.
class Unit : public sc_core::sc_module, public tlm::tlm_fw_transport_if<> {
public:
    tlm::tlm_target_socket<> socket{"socket"};

protected:
    Unit(const sc_core::sc_module_name& name, Probe& probe);

    /// Returns when the request may go on, or nothing if this unit cannot serve it.
    virtual std::optional<Ticks> serve(tlm::tlm_generic_payload& payload, Envelope& envelope,
                                       Ticks arrival) = 0;

    [[nodiscard]] Probe& probe() const { return probe_; }
    [[nodiscard]] const Timebase& timebase() const { return timebase_; }
    /// Empty lists for one booking. All units share them, which keeps them in the processor's
    /// cache, so book them before calling another unit.
    static Usage& fresh_usage() {
        shared_usage.clear();
        return shared_usage;
    }

private:
    friend class UnitPort;

    tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override;
    void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
    bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) override;
    unsigned transport_dbg(tlm::tlm_generic_payload& payload) override;
    bool serve_within_chip(tlm::tlm_generic_payload& payload, Envelope& envelope);
    bool serve_outsider(tlm::tlm_generic_payload& payload, Envelope& envelope,
                        sc_core::sc_time& delay);

    static Usage shared_usage;

    Probe& probe_;
    Timebase timebase_;
    KernelClock clock_;
};

/// An initiator socket for units, which complete every transaction in the call that starts it.
class UnitPort : public tlm::tlm_bw_transport_if<> {
public:
    UnitPort(const char* name, Unit& target);

    /// Returns the annotated delay. Throws if the target refuses.
    Ticks send(tlm::tlm_generic_payload& payload, Ticks delay);
    /// The same in the chip's own time: returns when a payload that comes at `arrival` goes on.
    Ticks carry(tlm::tlm_generic_payload& payload, Envelope& envelope, Ticks arrival);
    /// A hint that a payload is about to be sent.
    void prefetch_target() const {
        prefetch(&target_);
        prefetch<192>(&target_.probe_);  // and the members of its own class, which follow
    }

private:
    void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
    [[noreturn]] void refuse(const tlm::tlm_generic_payload& payload) const;
    tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override;
    void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) override {}

    /// What the socket is bound to. The way there through TLM's virtual bases is slow.
    Unit& target_;
    tlm::tlm_initiator_socket<> socket_;
};

}  // namespace crosstile
