// Takes a step's accesses to main memory one at a time, loads first, and hands each to the DMA engine as a block of one element.
// It picks an access in one clock, and multiplies in the next, in which the engine takes it. So all ports share one multiplier.
module cgra_far #(parameter PORTS = 8, WORD = 32, ENTRY_BITS = 5) (
  input clk,
  input rst,
  input [PORTS-1:0] loads,
  input [PORTS-1:0] stores,
  input [ENTRY_BITS*PORTS-1:0] entries,
  input [32*PORTS-1:0] indices,
  input [2*PORTS-1:0] sizes,
  input [2*PORTS-1:0] lanes,
  input [WORD*PORTS-1:0] data,
  output [PORTS-1:0] granted,
  output reg [WORD-1:0] word,        // a store's, or a load's from the clock after its grant
  output reg [ENTRY_BITS-1:0] entry, // whose base and pitch the table gives
  input [31:0] base,
  input [23:0] pitch,
  output request,                    // the rest goes to the engine
  input taken,
  input done,
  output reg out,
  output reg [31:0] address,
  output reg [1:0] size,
  input [WORD/8-1:0] fill_strobes,
  input [WORD-1:0] fill
);
  reg [PORTS-1:0] current;
  reg [31:0] index;
  reg [1:0] lane;

  wire [PORTS-1:0] loading = loads & ~current, storing = stores & ~current;
  wire [PORTS-1:0] rivals = |loading ? loading : storing;
  wire [PORTS-1:0] next = rivals & -rivals;
  assign request = |current;
  assign granted = done ? current : {PORTS{1'b0}};

  wire [ENTRY_BITS-1:0] next_entry;
  wire [31:0] next_index;
  wire [1:0] next_size, next_lane;
  wire [WORD-1:0] stored;
  cgra_choice #(.PORTS(PORTS), .WIDTH(ENTRY_BITS)) entry_choice (.chosen(next), .words(entries), .word(next_entry));
  cgra_choice #(.PORTS(PORTS), .WIDTH(32)) index_choice (.chosen(next), .words(indices), .word(next_index));
  cgra_choice #(.PORTS(PORTS), .WIDTH(2)) size_choice (.chosen(next), .words(sizes), .word(next_size));
  cgra_choice #(.PORTS(PORTS), .WIDTH(2)) lane_choice (.chosen(next), .words(lanes), .word(next_lane));
  cgra_choice #(.PORTS(PORTS), .WIDTH(WORD)) data_choice (.chosen(current), .words(data), .word(stored));

  integer i;
  always @(posedge clk) begin
    if (rst) current <= {PORTS{1'b0}};
    else if (done || !request) {current, entry, index, size, lane, out} <= {next, next_entry, next_index, next_size, next_lane, !(|loading)};

    if (taken) begin
      address <= base + index * {8'd0, pitch} - {30'd0, lane};
      word <= stored;
    end
    for (i = 0; i < WORD / 8; i = i + 1)
      if (fill_strobes[i]) word[8*i +: 8] <= fill[8*i +: 8];
  end
endmodule
