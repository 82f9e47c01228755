// The array table: registers that the host writes, with a read port for each memory unit and one for far accesses.
module cgra_table #(parameter ENTRIES = 32, ENTRY_BITS = 5, PORTS = 8, LOCAL_BITS = 15) (
  input clk,
  input write,
  input [ENTRY_BITS-1:0] write_entry,
  input [1:0] write_word,
  input [31:0] write_data,
  input [ENTRY_BITS*PORTS-1:0] entry,
  output [LOCAL_BITS*PORTS-1:0] base,
  output [32*PORTS-1:0] first,
  output [32*PORTS-1:0] length,
  output [7*PORTS-1:0] mode, // the pitch's binary logarithm above the low five bits of the host's word
  input [ENTRY_BITS-1:0] far_entry,
  output [31:0] far_base,
  output [23:0] far_pitch
);
  (* mem2reg *) reg [31:0] bases [0:ENTRIES-1];
  (* mem2reg *) reg [31:0] firsts [0:ENTRIES-1];
  (* mem2reg *) reg [31:0] lengths [0:ENTRIES-1];
  (* mem2reg *) reg [6:0] modes [0:ENTRIES-1];
  (* mem2reg *) reg [23:0] pitches [0:ENTRIES-1];

  wire [23:0] pitch = write_data[31:8];
  always @(posedge clk)
    if (write)
      case (write_word)
        2'd0: bases[write_entry] <= write_data;
        2'd1: firsts[write_entry] <= write_data;
        2'd2: lengths[write_entry] <= write_data;
        default: begin
          modes[write_entry] <= {pitch[3] || pitch[2], pitch[3] || pitch[1], write_data[4:0]};
          pitches[write_entry] <= pitch;
        end
      endcase

  genvar i;
  generate
    for (i = 0; i < PORTS; i = i + 1) begin : port
      wire [ENTRY_BITS-1:0] number = entry[ENTRY_BITS*i +: ENTRY_BITS];
      assign base[LOCAL_BITS*i +: LOCAL_BITS] = bases[number][LOCAL_BITS-1:0];
      assign first[32*i +: 32] = firsts[number];
      assign length[32*i +: 32] = lengths[number];
      assign mode[7*i +: 7] = modes[number];
    end
  endgenerate

  assign far_base = bases[far_entry];
  assign far_pitch = pitches[far_entry];
endmodule
