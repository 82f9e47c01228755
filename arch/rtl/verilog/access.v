// A memory unit's way to its element. It turns a subscript and an entry of the array table into bytes of a bank's word.
// A load's word arrives a clock after it is served, and is then held until the step after the load's has ended.
// BITS is the machine's word and WORD a bank's, in which BYTE_BITS number the bytes.
module cgra_access #(parameter BITS = 32, WORD = 32, BYTE_BITS = 2, SUBSCRIPT_BITS = 32, LOCAL_BITS = 15) (
  input clk,
  input step,
  input [SUBSCRIPT_BITS-1:0] subscript,
  input packs,
  input [BITS-1:0] stored,
  input [LOCAL_BITS-1:0] base, // these four are the entry
  input [31:0] first,
  input [31:0] length,
  input [6:0] mode,
  output has_element,
  output far,
  output [31:0] index,         // from the entry's first element
  output [1:0] size,           // the binary logarithm of the access's bytes
  output [1:0] lane,           // the bytes of a packed word that lie before the element
  output [LOCAL_BITS-BYTE_BITS-1:0] address, // of a word
  output [WORD/8-1:0] strobes,
  output [WORD-1:0] data,
  input granted,
  input [WORD-1:0] near_answer, // one of these two comes in the clock after a grant
  input [WORD-1:0] far_answer,
  output [BITS-1:0] loaded
);
  wire [1:0] shift = mode[6:5];
  wire wraps = mode[4];
  assign far = mode[3];
  assign size = packs ? 2'd2 : mode[1:0];

  // A short subscript has a sign only if it would lie past the array's end without one.
  wire [31:0] plain = {{32-SUBSCRIPT_BITS{1'b0}}, subscript};
  localparam [31:0] REACH = {{32-SUBSCRIPT_BITS{1'b0}}, {SUBSCRIPT_BITS{1'b1}}};
  wire negative = subscript[SUBSCRIPT_BITS-1] && (SUBSCRIPT_BITS == 32 || plain >= length);

  // A graph's subscript wraps around its array, by a mask and at most one correction.
  function [31:0] smeared(input [31:0] word);
    integer distance;
    begin
      smeared = word;
      for (distance = 1; distance < 32; distance = 2 * distance) smeared = smeared | smeared >> distance;
    end
  endfunction
  wire [31:0] mask = wraps ? smeared(length - 32'd1) : ~32'd0;
  wire [31:0] masked = wraps && negative ? plain | ~REACH | ~mask : plain & mask;
  wire [31:0] moved = (masked + (!wraps ? -first : negative ? length : 32'd0)) & (wraps ? ~32'd0 : REACH);
  wire [31:0] corrected = masked + (negative ? length << 1 : -length);
  assign index = wraps && (negative ? ~masked : masked) >= length ? corrected : moved;
  assign has_element = wraps ? length != 32'd0 : moved < length;

  wire [1:0] element = wraps ? index[1:0] : subscript[1:0];
  assign lane = packs ? element << mode[1:0] : 2'd0;

  wire [LOCAL_BITS-1:0] place = base + (index[LOCAL_BITS-1:0] << shift);
  wire [BYTE_BITS-1:0] first_byte = far ? {BYTE_BITS{1'b0}} : place[BYTE_BITS-1:0] & {BYTE_BITS{1'b1}} << size;
  assign address = place[LOCAL_BITS-1:BYTE_BITS];
  assign strobes = ~({WORD/8{1'b1}} << (4'd1 << size)) << first_byte;
  assign data = {{WORD-BITS{1'b0}}, stored} << {first_byte, 3'd0};

  reg arrives, stepped, was_far, is_signed;
  reg [1:0] loaded_size;
  reg [BYTE_BITS-1:0] loaded_byte;
  reg [BITS-1:0] early, held; // the word of this step's load, and of the last step's

  wire [WORD-1:0] lowered = (was_far ? far_answer : near_answer) >> {loaded_byte, 3'd0};
  wire unused = &lowered; // a machine of 16 bits has no use for the high ones
  wire sign = is_signed && (loaded_size == 2'd0 ? lowered[7] : loaded_size == 2'd1 ? lowered[15] : lowered[31]);
  wire [BITS-1:0] above = {BITS{1'b1}} << (7'd8 << loaded_size);
  wire [BITS-1:0] arrived = !arrives ? early : lowered[BITS-1:0] & ~above | {BITS{sign}} & above;
  assign loaded = stepped ? arrived : held;

  always @(posedge clk) begin
    {arrives, stepped, early, held} <= {granted, step, arrived, loaded};
    if (granted) {was_far, is_signed, loaded_size, loaded_byte} <= {far, mode[2] || packs, size, first_byte};
  end
endmodule
