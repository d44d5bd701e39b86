// A tile's bound manager. The ADCs' outputs come as IEEE floats, LANES in a beat. It clips them to
// the bound, counts those that were beyond it, and says whether the read must be repeated.
// A beat takes one cycle, on a valid-ready handshake at both ends.
module bound_manager #(
    parameter int LANES  /*verilator public*/ = 64
) (
    input logic clk,
    input logic rst,

    input logic [30:0] bound,  // a positive float, without its sign
    input logic        test_negative,

    input  logic                   in_valid,
    output logic                   in_ready,
    input  logic                   in_first,
    input  logic                   in_last,
    input  logic [LANES-1:0]       in_mask,
    input  logic [LANES-1:0][31:0] in_data,

    output logic                   out_valid,
    input  logic                   out_ready,
    output logic                   out_last,
    output logic [LANES-1:0][31:0] out_data,
    // These two cover the vector so far, and so all of it with out_last.
    output logic [31:0]            clipped,
    output logic                   saturated
);
  logic [LANES-1:0] beyond, negative;
  logic [LANES-1:0][31:0] limited;

  for (genvar lane = 0; lane < LANES; lane++) begin : lanes
    // Without their signs, floats are in the order of their bits.
    assign beyond[lane]   = in_mask[lane] && in_data[lane][30:0] > bound;
    assign negative[lane] = in_data[lane][31];
    assign limited[lane]  = beyond[lane] ? {negative[lane], bound} : in_data[lane];
  end

  assign in_ready = !out_valid || out_ready;

  always_ff @(posedge clk) begin
    if (rst) begin
      out_valid <= 1'b0;
    end else if (in_ready) begin
      out_valid <= in_valid;
      if (in_valid) begin
        out_last  <= in_last;
        out_data  <= limited;
        clipped   <= (in_first ? 32'd0 : clipped) + $countones(beyond);
        saturated <= (!in_first && saturated) || |(test_negative ? beyond : beyond & ~negative);
      end
    end
  end
endmodule
