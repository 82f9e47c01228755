// Steps through a block's contexts, and counts its rounds. A step lasts one clock, or more while memory stalls.
// The block finishes at a context that ends, once round + 1 >= trips + stages. An exit lowers the count from the next step on.
module cgra_controller #(parameter CONTEXT_BITS = 6, STAGE_BITS = 12) (
  input clk,
  input rst,
  input start,
  input stall,
  input wraps,                     // these three are fields of the current context
  input ends,
  input [STAGE_BITS:0] stages,
  input [STAGE_BITS:0] exit,       // a flag above the stage of the operation that ends the loop
  input [31:0] trips,              // the iterations of this block
  input sets_count,
  input [31:0] new_count,
  input enters,                    // a block follows the boundary,
  input [CONTEXT_BITS-1:0] entry,  // and this is its first context
  output reg busy,
  output step,                     // registers take their inputs at this clock
  output boundary,                 // the array starts or a block finishes at this clock, and the units' pipelines empty
  output fetch,                    // the context memories read at this clock
  output [CONTEXT_BITS-1:0] context_next,
  output reg [CONTEXT_BITS-1:0] context_now, // after a halt, the last that ran
  output reg [32:0] round,
  output reg [31:0] count,
  output reg [63:0] cycles,
  output reg [63:0] stalls
);
  reg [CONTEXT_BITS-1:0] first; // of this block

  wire [32:0] round_next = round + 33'd1;
  wire [31:0] trips_next = exit[STAGE_BITS] ? round_next[31:0] - {{32-STAGE_BITS{1'b0}}, exit[STAGE_BITS-1:0]} : trips;
  wire finishes = ends && round_next >= {1'b0, trips_next} + {{32-STAGE_BITS{1'b0}}, stages};

  assign step = busy && !stall;
  assign boundary = rst || start || step && finishes;
  assign fetch = boundary || step;
  wire busy_next = !rst && (enters || !boundary);
  assign context_next = boundary ? entry : wraps ? first : context_now + 1'b1;

  always @(posedge clk) begin
    if (fetch) busy <= busy_next;

    if (rst) context_now <= {CONTEXT_BITS{1'b0}};
    else if (start || step && busy_next) context_now <= context_next;

    if (boundary) begin
      first <= entry;
      round <= 33'd0;
    end else if (step && wraps) round <= round_next;

    if (rst) count <= 32'd0;
    else if (sets_count) count <= new_count;
    else if (step && exit[STAGE_BITS]) count <= trips_next;

    if (rst || start) begin
      cycles <= 64'd0;
      stalls <= 64'd0;
    end else if (busy) begin
      cycles <= cycles + 64'd1;
      if (stall) stalls <= stalls + 64'd1;
    end
  end
endmodule
