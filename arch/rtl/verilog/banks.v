// One bank: a synchronous SRAM with one port and an enable for each byte. A chip has its library's macro in this place.
module cgra_bank #(parameter WORD = 32, ROWS = 1024, ROW_BITS = 10) (
  input clk,
  input enable,
  input write,
  input [ROW_BITS-1:0] row,
  input [WORD/8-1:0] strobes,
  input [WORD-1:0] data,
  output reg [WORD-1:0] answer
);
  reg [WORD-1:0] words [0:ROWS-1];
  integer i;
  always @(posedge clk) begin
    for (i = 0; i < WORD / 8; i = i + 1)
      if (enable && write && strobes[i]) words[row][8*i +: 8] <= data[8*i +: 8];
    if (enable && !write) answer <= words[row];
  end
endmodule

// The banks behind their crossbar. In a clock a bank serves all loads of the first waiting load's word, or else the first store.
// The side port, which has LANES words, is served only if the array wants none of the banks that its strobes touch.
// An address is a row above BANK_BITS bits that choose the bank.
module cgra_banks #(parameter PORTS = 8, WORD = 32, BANK_BITS = 3, ROWS = 1024, ROW_BITS = 10, LANES = 1) (
  input clk,
  input [PORTS-1:0] loads,
  input [PORTS-1:0] stores,
  input [(ROW_BITS+BANK_BITS)*PORTS-1:0] address,
  input [WORD/8*PORTS-1:0] strobes,
  input [WORD*PORTS-1:0] data,
  output [PORTS-1:0] granted,
  output [WORD*PORTS-1:0] answer, // in the clock after a grant
  input side_request,
  input side_write,
  input [ROW_BITS+BANK_BITS-1:0] side_address, // of any word among its lanes
  input [WORD/8*LANES-1:0] side_strobes,
  input [WORD*LANES-1:0] side_data,
  output side_granted,
  output [WORD*LANES-1:0] side_answer
);
  localparam BANKS = 2 ** BANK_BITS, ADDRESS_BITS = ROW_BITS + BANK_BITS, BYTES = WORD / 8;
  localparam NUMBER_BITS = BANK_BITS > 0 ? BANK_BITS : 1; // of a bank
  localparam integer LAST_BANK = BANKS - 1, LAST_LANE = LANES - 1;
  localparam [NUMBER_BITS-1:0] BANK_MASK = LAST_BANK[NUMBER_BITS-1:0], LANE_MASK = LAST_LANE[NUMBER_BITS-1:0];

  wire [NUMBER_BITS-1:0] bank_of [0:PORTS-1];
  wire [ROW_BITS-1:0] row_of [0:PORTS-1];
  wire [ROW_BITS-1:0] served_row [0:BANKS-1];
  wire [PORTS-1:0] winner [0:BANKS-1];
  wire [WORD-1:0] answer_of [0:BANKS-1];

  wire [NUMBER_BITS-1:0] side_group = side_address[NUMBER_BITS-1:0] & BANK_MASK & ~LANE_MASK;
  wire [BANKS-1:0] side_wants, taken;
  assign side_granted = side_request && !(|(side_wants & taken));
  reg [NUMBER_BITS-1:0] answered_group;
  always @(posedge clk) answered_group <= side_group;

  genvar i, j;
  generate
    for (i = 0; i < BANKS; i = i + 1) begin : bank
      localparam [NUMBER_BITS-1:0] NUMBER = i;
      wire [PORTS-1:0] here;
      for (j = 0; j < PORTS; j = j + 1) begin : port
        assign here[j] = bank_of[j] == NUMBER;
      end
      wire [PORTS-1:0] loading = loads & here, storing = stores & here;
      wire [PORTS-1:0] rivals = |loading ? loading : storing;
      wire [PORTS-1:0] chosen = rivals & -rivals;
      assign winner[i] = chosen;
      assign taken[i] = |(loading | storing);

      wire [ROW_BITS-1:0] row;
      wire [BYTES-1:0] port_strobes;
      wire [WORD-1:0] port_data;
      cgra_choice #(.PORTS(PORTS), .WIDTH(ROW_BITS), .STRIDE(ADDRESS_BITS)) row_choice (.chosen(chosen), .words(address[ADDRESS_BITS*PORTS-1:BANK_BITS]), .word(row));
      cgra_choice #(.PORTS(PORTS), .WIDTH(BYTES)) strobes_choice (.chosen(chosen), .words(strobes), .word(port_strobes));
      cgra_choice #(.PORTS(PORTS), .WIDTH(WORD)) data_choice (.chosen(chosen), .words(data), .word(port_data));
      assign served_row[i] = row;

      wire [BYTES-1:0] lane_strobes = side_strobes[BYTES*(i%LANES) +: BYTES];
      assign side_wants[i] = side_group == (NUMBER & ~LANE_MASK) && |lane_strobes;
      cgra_bank #(.WORD(WORD), .ROWS(ROWS), .ROW_BITS(ROW_BITS)) sram (
        .clk(clk),
        .enable(taken[i] || side_granted && side_wants[i]),
        .write(taken[i] ? !(|loading) : side_write),
        .row(taken[i] ? row : side_address[BANK_BITS +: ROW_BITS]),
        .strobes(taken[i] ? port_strobes : lane_strobes),
        .data(taken[i] ? port_data : side_data[WORD*(i%LANES) +: WORD]),
        .answer(answer_of[i])
      );
    end

    for (j = 0; j < PORTS; j = j + 1) begin : port
      assign bank_of[j] = address[ADDRESS_BITS*j +: NUMBER_BITS] & BANK_MASK;
      assign row_of[j] = address[ADDRESS_BITS*j+BANK_BITS +: ROW_BITS];
      assign granted[j] = loads[j] && served_row[bank_of[j]] == row_of[j] || stores[j] && winner[bank_of[j]][j];
      reg [NUMBER_BITS-1:0] answering;
      always @(posedge clk) if (granted[j]) answering <= bank_of[j];
      assign answer[WORD*j +: WORD] = answer_of[answering];
    end

    for (i = 0; i < LANES; i = i + 1) begin : lane
      localparam [NUMBER_BITS-1:0] NUMBER = i;
      assign side_answer[WORD*i +: WORD] = answer_of[answered_group | NUMBER];
    end
  endgenerate
endmodule

// Gives the word whose bit is set in chosen, which has at most one, or else 0. The words start STRIDE bits apart.
module cgra_choice #(parameter PORTS = 8, WIDTH = 32, STRIDE = WIDTH) (
  input [PORTS-1:0] chosen,
  input [STRIDE*(PORTS-1)+WIDTH-1:0] words,
  output reg [WIDTH-1:0] word
);
  integer i;
  always @* begin
    word = {WIDTH{1'b0}};
    for (i = 0; i < PORTS; i = i + 1) word = word | {WIDTH{chosen[i]}} & words[STRIDE*i +: WIDTH];
  end
endmodule
