// Lets each bank serve one access a clock, and stalls the array until all of a step's accesses are served.
// A bank serves its loads first, so they see memory as it was before the step's stores.
module cgra_arbiter #(parameter PORTS = 4, BANKS = 4) (
  input clk,
  input clear,
  input [PORTS-1:0] loads,
  input [PORTS-1:0] stores,
  input [32*PORTS-1:0] address,
  output [PORTS-1:0] read,
  output [PORTS-1:0] write,
  output reg [PORTS-1:0] served, // in an earlier clock of this step
  output stall
);
  wire [PORTS-1:0] waiting = (loads | stores) & ~served;
  wire [31:0] bank [0:PORTS-1];
  wire [PORTS-1:0] blocked;

  genvar i, j;
  generate
    for (i = 0; i < PORTS; i = i + 1) begin : port
      wire [PORTS-1:0] ahead;
      assign bank[i] = address[32*i +: 32] % BANKS;
      for (j = 0; j < PORTS; j = j + 1) begin : rival
        assign ahead[j] = bank[j] == bank[i] && (j < i ? loads[j] || stores[i] : loads[j] && stores[i]);
      end
      assign blocked[i] = waiting[i] && |(ahead & waiting);
    end
  endgenerate

  assign read = loads & waiting & ~blocked;
  assign write = stores & waiting & ~blocked;
  assign stall = |blocked;

  always @(posedge clk) served <= stall && !clear ? served | read | write : {PORTS{1'b0}};
endmodule
