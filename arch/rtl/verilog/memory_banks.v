// Banks of synchronous RAM with one port each, behind a crossbar. The array lets only one of its ports read or write a bank in a clock.
// A load's word is due within its clock, so the RAMs take the falling edge. Port 0 has the banks that no other wants.
module cgra_memory_banks #(parameter PORTS = 3, BANKS = 4, W = 32, ADDRESS_BITS = 16) (
  input clk,
  input [PORTS-1:1] read,
  input [PORTS-1:0] write,
  input [32*PORTS-1:0] address,
  input [W*PORTS-1:0] write_data,
  input [W/8*PORTS-1:0] strobes,
  output [W*PORTS-1:0] read_data
);
  // A bank's addresses lie BANKS apart, so they still differ without their low bits, and a row takes no division.
  localparam BANK_BITS = $clog2(BANKS + 1), ROW_AT = BANK_BITS - 1, ROW_BITS = ADDRESS_BITS - ROW_AT;

  wire [BANK_BITS*PORTS-1:0] bank_at;
  wire [W*BANKS-1:0] fetched;

  genvar i;
  generate
    for (i = 0; i < PORTS; i = i + 1) begin : port
      if (BANKS > 1) begin : among_several
        cgra_bank_of #(.BANKS(BANKS)) bank_of (.address(address[32*i +: 32]), .bank(bank_at[BANK_BITS*i +: BANK_BITS]));
      end else begin : alone
        assign bank_at[i] = 1'b0;
      end
      assign read_data[W*i +: W] = fetched[W*bank_at[BANK_BITS*i +: BANK_BITS] +: W];
    end

    for (i = 0; i < BANKS; i = i + 1) begin : bank
      localparam [BANK_BITS-1:0] NUMBER = i;
      reg [W-1:0] words [0:2**ROW_BITS-1];
      reg [W-1:0] word, data;
      reg [ROW_BITS-1:0] row;
      reg [W/8-1:0] enables;
      integer p, b;

      always @* begin
        row = address[ROW_AT +: ROW_BITS];
        data = write_data[0 +: W];
        enables = strobes[0 +: W/8] & {W/8{write[0] && bank_at[0 +: BANK_BITS] == NUMBER}};
        for (p = 1; p < PORTS; p = p + 1)
          if ((read[p] || write[p]) && bank_at[BANK_BITS*p +: BANK_BITS] == NUMBER) begin
            row = address[32*p + ROW_AT +: ROW_BITS];
            data = write_data[W*p +: W];
            enables = strobes[W/8*p +: W/8] & {W/8{write[p]}};
          end
      end

      always @(negedge clk) begin
        for (b = 0; b < W/8; b = b + 1) if (enables[b]) words[row][8*b +: 8] <= data[8*b +: 8];
        if (enables == 0) word <= words[row];
      end
      assign fetched[W*i +: W] = word;
    end
  endgenerate
endmodule
