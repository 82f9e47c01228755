// The DMA engine. It runs one block at a time: those of its queue in order, and a far access when the queue is empty.
// A block is cut into beats, which end at a multiple of BEAT in either address. Each beat holds one of four slots from its read until
// its write is complete, so the engine takes any timing of the bus, and never refuses a response. Both sides have BYTES bytes.
module cgra_dma #(parameter BYTE_BITS = 2, BEAT = 4, LOCAL_BITS = 15, QUEUE = 16, QUEUE_BITS = 4) (
  input clk,
  input rst,
  input [4:0] sets,       // the host writes this one of main, local, rows, main stride and local stride
  input pushes,           // or the bytes of a row, which queues the block
  input pushes_out,
  input [31:0] host_word,
  output reg [QUEUE_BITS:0] pending,
  output full,
  output drained,         // the last pending block ends in this clock

  input far_request,
  output far_taken,
  output far_done,
  input far_out,          // these three hold from the clock after it is taken
  input [31:0] far_address,
  input [1:0] far_size,
  output reg is_far,      // the local side is the far access's word, and not the banks

  output local_request,
  input local_granted,
  output local_write,
  output [LOCAL_BITS-1:0] local_address,
  output [2**BYTE_BITS-1:0] local_strobes,
  output [8*2**BYTE_BITS-1:0] local_data,
  input [8*2**BYTE_BITS-1:0] local_answer, // in the clock after a grant

  output main_req,
  input main_gnt,
  output [31:0] main_addr,
  output main_we,
  output [2**BYTE_BITS-1:0] main_be,
  output [8*2**BYTE_BITS-1:0] main_wdata,
  output reg main_auser,
  input main_rvalid,
  input [8*2**BYTE_BITS-1:0] main_rdata
);
  localparam BYTES = 2 ** BYTE_BITS, COUNT_BITS = LOCAL_BITS + 1;
  localparam BLOCK_BITS = 1 + 2 * 32 + 2 * LOCAL_BITS + 2 * COUNT_BITS;
  localparam integer LAST = QUEUE - 1, MOST = QUEUE, BEAT_BYTES = BEAT;
  localparam [COUNT_BITS-1:0] ONE = 1, WHOLE_BEAT = BEAT_BYTES[COUNT_BITS-1:0];

  // The queue is a synchronous RAM, whose output holds the block under way. An empty block is not queued.
  reg [31:0] new_main, new_main_stride;
  reg [LOCAL_BITS-1:0] new_local, new_local_stride;
  reg [COUNT_BITS-1:0] new_rows;
  reg [BLOCK_BITS-1:0] blocks [0:QUEUE-1];
  reg [BLOCK_BITS-1:0] block;
  reg [QUEUE_BITS-1:0] head, tail;
  reg running, reading; // a block is under way, and has beats left to read

  wire queues = pushes && |host_word[COUNT_BITS-1:0] && |new_rows;
  wire takes = !running && |pending;
  wire ends;
  assign far_taken = !running && !(|pending) && far_request;
  assign far_done = ends && is_far;
  wire retires = ends && !is_far;
  assign full = pending == MOST[QUEUE_BITS:0];
  assign drained = retires && !queues && pending == {{QUEUE_BITS{1'b0}}, 1'b1};

  always @(posedge clk) begin
    if (sets[0]) new_main <= host_word;
    if (sets[1]) new_local <= host_word[LOCAL_BITS-1:0];
    if (rst || pushes) new_rows <= ONE;
    else if (sets[2]) new_rows <= host_word[COUNT_BITS-1:0];
    if (sets[3]) new_main_stride <= host_word;
    if (sets[4]) new_local_stride <= host_word[LOCAL_BITS-1:0];

    if (queues) blocks[tail] <= {pushes_out, new_main, new_main_stride, new_local, new_local_stride, new_rows, host_word[COUNT_BITS-1:0]};
    if (takes) block <= blocks[head];

    if (rst) {head, tail, pending} <= {3*QUEUE_BITS+1{1'b0}};
    else begin
      if (queues) tail <= tail == LAST[QUEUE_BITS-1:0] ? {QUEUE_BITS{1'b0}} : tail + 1'b1;
      if (takes) head <= head == LAST[QUEUE_BITS-1:0] ? {QUEUE_BITS{1'b0}} : head + 1'b1;
      if (queues != retires) pending <= queues ? pending + 1'b1 : pending - 1'b1;
    end
  end

  wire out;
  wire [31:0] first_main, main_stride;
  wire [LOCAL_BITS-1:0] first_local, local_stride;
  wire [COUNT_BITS-1:0] rows, row_bytes;
  assign {out, first_main, main_stride, first_local, local_stride, rows, row_bytes} =
    is_far ? {far_out, far_address, 32'd0, {2*LOCAL_BITS{1'b0}}, ONE, ONE << far_size} : block;

  // The next beat to read
  reg [31:0] main_row; // from the first row's address
  reg [LOCAL_BITS-1:0] local_row;
  reg [COUNT_BITS-1:0] row, column;

  wire [31:0] main = first_main + main_row + {{32-COUNT_BITS{1'b0}}, column};
  wire [LOCAL_BITS-1:0] near = first_local + local_row + column[LOCAL_BITS-1:0];
  wire [COUNT_BITS-1:0] main_past = main[COUNT_BITS-1:0] & WHOLE_BEAT - ONE, near_past = {1'b0, near} & WHOLE_BEAT - ONE;
  wire [COUNT_BITS-1:0] room = WHOLE_BEAT - (main_past > near_past ? main_past : near_past), left = row_bytes - column;
  wire ends_row = left <= room;
  wire [BYTE_BITS:0] count = ends_row ? left[BYTE_BITS:0] : room[BYTE_BITS:0];
  wire [BYTE_BITS-1:0] source_byte = out ? near[BYTE_BITS-1:0] : main[BYTE_BITS-1:0];

  // These count beats. A beat is issued, then filled with its bytes, then sent, and at last complete.
  reg [2:0] issued, filled, sent, complete;
  (* mem2reg *) reg [31:0] targets [0:3];
  (* mem2reg *) reg [BYTE_BITS:0] counts [0:3];
  (* mem2reg *) reg [BYTE_BITS-1:0] sources [0:3];
  (* mem2reg *) reg [8*BYTES-1:0] words [0:3];

  // A bank answers in the next clock for sure, so its word may go straight to the bus.
  wire reads = reading && (issued ^ complete) != 3'b100;
  wire writes = running && sent != (out ? issued : filled);
  wire issues = reads && (out ? local_granted : main_gnt);
  wire fills = running && (out ? filled != issued : main_rvalid);
  wire sends = writes && (out ? main_gnt : local_granted);
  wire completes = running && (out ? main_rvalid : sends);
  assign ends = completes && !reading && complete + 3'd1 == issued;

  wire [31:0] target = targets[sent[1:0]];
  wire [8*BYTES-1:0] word = sent == filled ? local_answer : words[sent[1:0]];
  wire [BYTES-1:0] read_strobes = ~({BYTES{1'b1}} << count) << source_byte;
  wire [BYTES-1:0] write_strobes = ~({BYTES{1'b1}} << counts[sent[1:0]]) << target[BYTE_BITS-1:0];
  wire [BYTE_BITS-1:0] turn = sources[sent[1:0]] - target[BYTE_BITS-1:0];
  wire [16*BYTES-1:0] doubled = {word, word};
  wire [8*BYTES-1:0] realigned = doubled[{1'b0, turn, 3'd0} +: 8*BYTES];

  assign local_request = out ? reads : writes;
  assign local_write = !out;
  assign local_address = out ? near : target[LOCAL_BITS-1:0];
  assign local_strobes = out ? read_strobes : write_strobes;
  assign local_data = realigned;

  assign main_req = !rst && running && (out ? writes : reads);
  assign main_addr = {out ? target[31:BYTE_BITS] : main[31:BYTE_BITS], {BYTE_BITS{1'b0}}};
  assign main_we = out;
  assign main_be = out ? write_strobes : read_strobes;
  assign main_wdata = realigned;

  always @(posedge clk) begin
    if (rst) {running, reading, is_far} <= 3'b000;
    else if (takes || far_taken) {running, reading, is_far} <= {2'b11, far_taken};
    else begin
      if (ends) running <= 1'b0;
      if (issues && ends_row && row + ONE == rows) reading <= 1'b0;
    end

    if (!running) begin
      {main_row, local_row, row, column} <= {32+LOCAL_BITS+2*COUNT_BITS{1'b0}};
      {issued, filled, sent, complete, main_auser} <= 13'd1;
    end else begin
      if (issues) begin
        targets[issued[1:0]] <= out ? main : {{32-LOCAL_BITS{1'b0}}, near};
        counts[issued[1:0]] <= count;
        sources[issued[1:0]] <= source_byte;
        issued <= issued + 3'd1;
        column <= ends_row ? {COUNT_BITS{1'b0}} : column + room;
        if (ends_row) {main_row, local_row, row} <= {main_row + main_stride, local_row + local_stride, row + ONE};
      end
      if (fills) begin
        words[filled[1:0]] <= out ? local_answer : main_rdata;
        filled <= filled + 3'd1;
      end
      if (sends) sent <= sent + 3'd1;
      if (completes) complete <= complete + 3'd1;
      if (main_req && main_gnt) main_auser <= 1'b0;
    end
  end
endmodule
