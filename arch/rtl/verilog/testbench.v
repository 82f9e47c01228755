// Replays the host's part of a run from host.txt, and checks what the array does. Written by cgramap.
// Each start of the array counts as a launch.
// It ends with a line that starts with PASS or FAIL. With +trace=N it writes launch N to trace.txt:
// a line for each step, which holds the clock and then every resource's word.
`define CGRA_TESTBENCH
module testbench #(parameter BITSTREAM_BITS = 16, MEMORY_BITS = 16, CALL_BITS = 16);
  // CONSTANTS
  localparam CELL = HAS_SCRATCHPAD ? 32 : W; // the bits in a line of memory's image

  reg clk = 0, rst = 1;

  // Each has a bit above its word, which is 1 while there is no word.
  reg [64:0] bitstream [0:2**BITSTREAM_BITS-1]; // an offset above its word
  reg [CELL:0] image [0:2**(HAS_SCRATCHPAD ? MEMORY_BITS - 2 : MEMORY_BITS)-1];

  integer script, trace = 0, traced = -1, launches = 0, inexact = 0, i;
  reg [7:0] command = 0;
  reg [63:0] x, y, z, word, signature, cycles, all_cycles = 0;
  reg [8*LABEL_BYTES-1:0] label;
  reg failed = 0, ended = 0;

  // The clocks in which the port takes a word of a configuration or of an array's place, and all those of the host's protocol.
  // The commands that are the testbench's own come only while the device rests, and do not count.
  reg [63:0] loading = 0, clocks = 0;
  always @(posedge clk) begin
    if (`DUT.cg_write && (command == "L" || command == "A")) loading <= loading + 1;
    if (command == "L" || command == "A" || command == "P" || command == "R" || command == "U" || command == "G") clocks <= clocks + 1;
  end

  task tick;
    begin
      #1 clk = 1;
      #1 clk = 0;
      if (HAS_RAM_BANKS) #1; // they take this edge
    end
  endtask

  // TASKS

  task read_image(input [8*12-1:0] file, input [31:0] words);
    begin
      for (i = 0; i < words; i = i + 1) image[i] = {1'b1, {CELL{1'b0}}};
      if (words > 0) $readmemh(file, image, 0, words - 1);
      for (i = 0; i < words && !failed; i = i + 1)
        if (image[i][CELL] !== 1'b0) begin
          $display("FAIL: %0s has no word %0d of %0d", file, i, words);
          failed = 1;
        end
    end
  endtask

  // Libraries differ in the last bits of exp, sin and the like. This hash table holds the simulator's calls of them in the
  // launch under way. A key is the launch from 1, the opcode, whether the type is a double, and both operands.
  reg [167:0] keys [0:2**CALL_BITS-1];
  reg [63:0] answers [0:2**CALL_BITS-1];
  reg [7:0] called = 0;
  reg [31:0] calls = 0;
  reg adopted = 0;

  // The slot that has the key, or else the one that is free for it.
  function [CALL_BITS-1:0] slot_of(input [167:0] key);
    reg [63:0] hash;
    reg [CALL_BITS-1:0] slot;
    begin
      hash = (key[127:64] + {56'd0, key[135:128]}) * 64'h9e3779b97f4a7c15 + key[63:0];
      hash = (hash ^ hash >> 32) * 64'h9e3779b97f4a7c15;
      slot = hash[63 -: CALL_BITS];
      while (keys[slot][167:136] === key[167:136] && keys[slot] !== key) slot = slot + 1'b1;
      slot_of = slot;
    end
  endfunction

  task expect_call(input [167:0] key, input [63:0] answer);
    reg [CALL_BITS-1:0] slot;
    begin
      slot = slot_of(key);
      keys[slot] = key;
      answers[slot] = answer;
      calls = calls + 1;
      failed = calls > 2**(CALL_BITS-1);
      if (failed) $display("FAIL: host.txt has more calls in a launch than CALL_BITS allows");
    end
  endtask

  // cgra_op_model gives its own result, and gets the simulator's if that is within a millionth of it.
  function [63:0] settled(input [6:0] op, input wide, input [63:0] a, input [63:0] b, input [63:0] own);
    reg [167:0] key;
    reg [CALL_BITS-1:0] slot;
    reg [63:0] distance; // in units of the last place
    begin
      settled = own;
      if (calls != 0) begin
        key = {launches[31:0], op, wide, wide ? {a, b} : {32'd0, a[31:0], 32'd0, b[31:0]}};
        slot = slot_of(key);
        distance = own > answers[slot] ? own - answers[slot] : answers[slot] - own;
        if (keys[slot] === key && distance != 0 && distance <= (wide ? 64'd1 << 32 : 64'd8)) begin
          settled = answers[slot];
          adopted = 1;
        end
      end
    end
  endfunction

  task check(input [63:0] want);
    if (word !== want && !failed) begin
      $display("FAIL: launch %0d:%0s is 0x%0h, and 0x%0h is expected", launches - 1, label, word, want);
      failed = 1;
    end
  endtask

  task launch(input [31:0] address, input [31:0] data, input [63:0] expected);
    reg running;
    begin
      if (launches == traced) trace = $fopen("trace.txt", "w");
      launches = launches + 1;
      signature = 0;
      adopted = 0;
      access(1, address, data);
      cycles = 0;
      running = 1;
      while (running && cycles <= expected) begin
        if (`DUT.cg_step === 1'b1) begin
          sign;
          if (trace != 0) write_trace;
        end
        access(0, STATUS, 0);
        running = (word[31:0] & BUSY) !== 0;
        if (running) cycles = cycles + 1;
      end
      if (trace != 0) $fclose(trace);
      trace = 0;
      calls = 0;
      if (adopted) inexact = inexact + 1;
      all_cycles = all_cycles + cycles;
      if (running) $display("FAIL: launch %0d:%0s is still busy after its %0d cycles", launches - 1, label, expected);
      else if (cycles != expected) $display("FAIL: launch %0d:%0s took %0d cycles, and %0d are expected", launches - 1, label, cycles, expected);
      failed = failed || cycles != expected;
    end
  endtask

  task poll(input [31:0] most, input [63:0] expected);
    reg waiting;
    begin
      waiting = 1;
      for (cycles = 0; waiting && cycles <= expected; cycles = cycles + 1) begin
        access(0, STATUS, 0);
        waiting = (word[31:0] >> PENDING_AT <= most) !== 1'b1;
      end
      if (cycles != expected) begin
        $display("FAIL: after %0d launches,%0s did not end after its %0d cycles exactly", launches, label, expected);
        failed = 1;
      end
    end
  endtask

  // PROBES

  task obey;
    case (command)
      "B": begin // x words of bitstream, and y of memory
        for (i = 0; i <= x[31:0]; i = i + 1) bitstream[i] = {1'b1, 64'd0};
`ifdef VERILATOR // it ignores words past a range, of which Icarus warns
        $readmemh("bitstream.hex", bitstream);
        failed = !bitstream[x[31:0]][64];
        if (failed) $display("FAIL: bitstream.hex has more than %0d words", x);
`else
        if (x > 0) $readmemh("bitstream.hex", bitstream, 0, x[31:0] - 1);
`endif
        for (i = 0; i < x[31:0] && !failed; i = i + 1)
          if (bitstream[i][64] !== 1'b0 || (^bitstream[i]) === 1'bx) begin
            $display("FAIL: bitstream.hex has no word %0d of %0d", i, x);
            failed = 1;
          end
        if (!failed) read_image("memory.hex", y[31:0]);
        load_memories(y[31:0]);
        if (!failed) read_image("expected.hex", y[31:0]);
      end
      "L": // load the y words of the bitstream from x on, as a region whose base is z
        for (i = x[31:0]; i < x[31:0] + y[31:0]; i = i + 1) access(1, bitstream[i][63:32] + z[31:0] * CONTEXT_STRIDE, bitstream[i][31:0]);
      "A", "P", "H": access(1, x[31:0], y[31:0]); // write y to the offset x: an array's place, a live-in or DMA block, or a word of the scratchpad
      "W": write_memory(x[31:0], y[CELL-1:0], z[3:0]); // write y to memory's word x; with a scratchpad, z has a bit for each byte that counts
      "O": called = {x[6:0], y[0]}; // the calls that follow are of the opcode x, on doubles if y is 1
      "X": expect_call({launches[31:0] + 32'd1, called, x, y}, z); // in the next launch, a call on x and y gives about z
      "G": launch(x[31:0], y[31:0], z); // write y to the offset x, which starts the array, and poll for its z cycles
      "U": poll(x[31:0], y); // it takes y reads of the status until at most x blocks are pending
      "C": check(y); // the last read gave y
      "R", "Q": begin // the word at the offset x is y; the host does not make the reads of Q and D
        access(0, x[31:0], 0);
        check(y);
      end
      "D": begin // so are the two words there
        access(0, x[31:0] + 4, 0);
        z = word;
        access(0, x[31:0], 0);
        word[63:32] = z[31:0];
        check(y);
      end
      "M": begin // memory's word x is y, with z as for W
        read_memory(x[31:0], z[3:0]);
        check(y);
      end
      "I": check_interrupt;
      "S": // the signature of the launch is x
        if (signature !== x) begin
          $display("FAIL: launch %0d: the results are as expected, but not every resource's word in every cycle is", launches - 1);
          failed = 1;
        end
      "F": // the y words of memory from x on are those of expected.hex
        for (i = x[31:0]; i < x[31:0] + y[31:0] && !failed; i = i + 1) begin
          read_memory(i, 4'hf);
          failed = word[CELL-1:0] !== image[i][CELL-1:0];
          if (failed) $display("FAIL: at the end,%0s[%0d] is 0x%0h, and 0x%0h is expected", label, i - x[31:0], word, image[i][CELL-1:0]);
        end
      "E": ended = 1;
      default: begin
        $display("FAIL: host.txt has the unknown command %c", command);
        failed = 1;
      end
    endcase
  endtask

  initial begin
    if (!$value$plusargs("trace=%d", traced)) traced = -1;
    script = $fopen("host.txt", "r");
    tick;
    rst = 0;
    while (!failed && !ended) begin
      failed = 1;
      if (script != 0)
        if ($fscanf(script, " %c %h %h %h", command, x, y, z) == 4) failed = $fgets(label, script) == 0;
      label = label >> 8; // the line's end
      if (failed) $display("FAIL: host.txt is missing, damaged or cut short");
      else obey;
    end
    if (failed) $fatal(1);
    else begin
      $write("PASS: launches %0d, cycles %0d, inexact launches %0d, configuration cycles %0d", launches, all_cycles, inexact, loading);
      if (HAS_SCRATCHPAD) $write(", device cycles %0d", clocks);
      $write("\n");
    end
    $finish;
  end
endmodule
