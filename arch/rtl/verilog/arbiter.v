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
  localparam BANK_BITS = $clog2(BANKS + 1);

  wire [PORTS-1:0] waiting = (loads | stores) & ~served;
  wire [BANK_BITS-1:0] bank [0:PORTS-1];
  wire [PORTS-1:0] blocked;

  genvar i, j;
  generate
    for (i = 0; i < PORTS; i = i + 1) begin : port
      wire [PORTS-1:0] ahead;
      cgra_bank_of #(.BANKS(BANKS)) bank_of (.address(address[32*i +: 32]), .bank(bank[i]));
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

// Gives an address modulo BANKS without a divider. For a power of two that is its low bits.
// Otherwise each bit adds its own weight modulo BANKS, and five subtractions reduce a sum that is below 32 * BANKS.
module cgra_bank_of #(parameter BANKS = 4, BITS = $clog2(BANKS + 1)) (
  input [31:0] address,
  output [BITS-1:0] bank
);
  localparam [BITS+4:0] MODULUS = BANKS[BITS+4:0];

  function [BITS+4:0] reduced(input [31:0] number);
    reg [BITS+4:0] weight;
    integer k;
    begin
      reduced = 0;
      weight = 1;
      for (k = 0; k < 32; k = k + 1) begin
        reduced = reduced + (weight & {BITS+5{number[k]}});
        weight = weight << 1;
        weight = weight < MODULUS ? weight : weight - MODULUS;
      end
      for (k = 4; k >= 0; k = k - 1) reduced = reduced < MODULUS << k ? reduced : reduced - (MODULUS << k);
    end
  endfunction

  wire [BITS+4:0] rest = (BANKS & BANKS - 1) == 0 ? address[BITS+4:0] & MODULUS - 1'b1 : reduced(address);
  wire unused = &rest[BITS+4:BITS];
  assign bank = rest[BITS-1:0];
endmodule
