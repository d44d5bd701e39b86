# The assumptions under which Rasch and others (Nat. Commun. 2024, Table 1) estimate update times:
# analog and digital times add, memory traffic is hidden, and a tile has 175 G operations a second.
extends: 0.1/ttv2.yaml
assumptions: Only the update's time follows Rasch's estimates. Moving data takes no time; energy and area are generic.

cluster: {tiles: 1}
crossbar: {read_time: 40 ns}
adc: {count: 512, conversion_time: 1 ps}        # within the 40 ns
pulse: {slot_time: 5 ns}
update: {desired_bl: 5}
optimizer: {transfer_every: 2}
assume: {train_length: 5, transfer_train_length: 1}
manager: {lanes: 1, frequency: 175 GHz}
digital: {lanes: 1, frequency: 175 GHz, mac_cycles: 2}
mapping: {vectors_in_flight: 1}                 # one vector at a time, so nothing overlaps
buffer: {bandwidth: 1e18, latency: 0, global_latency: 0}
optimizer_memory: {bandwidth: 1e18, latency: 0}
dram: {bandwidth: 1e18, latency: 0}
dma: {latency: 0}
