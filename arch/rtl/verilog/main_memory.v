// A model of main memory for simulation, with an OBI subordinate port of 2**BYTE_BITS bytes. It ignores an address's high bits.
// A block's first request waits WAIT clocks for its grant, and any other none. The response comes in the clock after the grant.
module cgra_main_memory #(parameter ADDRESS_BITS = 16, BYTE_BITS = 2, WAIT = 17) (
  input clk,
  input rst,
  input req,
  output gnt,
  input [31:0] addr,
  input we,
  input [2**BYTE_BITS-1:0] be,
  input [8*2**BYTE_BITS-1:0] wdata,
  input auser,
  output reg rvalid,
  output reg [8*2**BYTE_BITS-1:0] rdata,
  output err
);
  reg [7:0] bytes [0:2**ADDRESS_BITS-1] /* verilator public */;
  integer waited, i;

  assign gnt = !auser || waited == WAIT;
  assign err = 1'b0;

  always @(posedge clk) begin
    if (rst || req && gnt) waited <= 0;
    else if (req) waited <= waited + 1;

    rvalid <= !rst && req && gnt;
    if (req && gnt)
      for (i = 0; i < 2 ** BYTE_BITS; i = i + 1) begin
        if (we && be[i]) bytes[{addr[ADDRESS_BITS-1:BYTE_BITS], i[BYTE_BITS-1:0]}] = wdata[8*i +: 8];
        rdata[8*i +: 8] <= bytes[{addr[ADDRESS_BITS-1:BYTE_BITS], i[BYTE_BITS-1:0]}];
      end
  end
endmodule
