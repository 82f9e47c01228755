// Counts contexts and rounds. A launch takes (trips - 1) * ii + length steps, and a step lasts
// one clock, or more while memory stalls. An exit lowers trips from the next step on.
module cgra_controller #(parameter CONTEXT_BITS = 6, STAGE_BITS = 12, II_BITS = 11, LENGTH_BITS = 21) (
  input clk,
  input rst,
  input [II_BITS-1:0] ii,
  input [LENGTH_BITS-1:0] length,
  input start,
  input [30:0] start_trips,
  input stall,
  input [STAGE_BITS:0] exit, // a flag above the stage of the operation that ends the loop
  output reg busy,
  output clear,              // registers become 0 at this clock
  output step,               // registers take their inputs at this clock
  output fetch,              // the context memories read at this clock
  output busy_next,
  output [CONTEXT_BITS-1:0] context_next,
  output reg [CONTEXT_BITS-1:0] context_now,
  output reg [31:0] round,
  output reg [31:0] trips,
  output reg [63:0] cycles,
  output reg [63:0] stalls
);
  localparam STEP_BITS = 32 + II_BITS;
  reg [STEP_BITS-1:0] steps; // this one included

  wire [31:0] trips_next = exit[STAGE_BITS] ? round - {{32-STAGE_BITS{1'b0}}, exit[STAGE_BITS-1:0]} + 32'd1 : trips;
  wire [STEP_BITS-1:0] all_steps = {{II_BITS{1'b0}}, trips_next - 32'd1} * {32'd0, ii} + {{STEP_BITS-LENGTH_BITS{1'b0}}, length};
  wire round_ends = {{II_BITS-CONTEXT_BITS{1'b0}}, context_now} + 1'b1 >= ii;

  assign clear = rst || start;
  assign step = busy && !stall;
  assign fetch = clear || step;
  assign busy_next = rst ? 1'b0 : start ? start_trips != 31'd0 : steps < all_steps;
  assign context_next = clear || round_ends ? {CONTEXT_BITS{1'b0}} : context_now + 1'b1;

  always @(posedge clk) begin
    if (fetch) begin
      busy <= busy_next;
      context_now <= context_next;
    end
    if (clear) begin
      trips <= rst ? 32'd0 : {1'b0, start_trips};
      round <= 32'd0;
      steps <= 1;
      cycles <= 64'd0;
      stalls <= 64'd0;
    end else if (busy) begin
      cycles <= cycles + 64'd1;
      if (stall) stalls <= stalls + 64'd1;
      else begin
        trips <= trips_next;
        steps <= steps + 1'b1;
        if (round_ends) round <= round + 32'd1;
      end
    end
  end
endmodule
