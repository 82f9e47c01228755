  reg host_req = 0, host_we = 0;
  reg [31:0] host_addr = 0, host_wdata = 0;
  wire [3:0] host_be = 4'hf;
  wire host_gnt, host_rvalid, host_err, irq;
  wire [31:0] host_rdata;
  // INSTANCES

  // Takes a clock, and leaves in word what a read gives. The host's protocol never makes it wait for a grant.
  task access(input writes, input [31:0] address, input [31:0] data);
    begin
      {host_req, host_we, host_addr, host_wdata} = {1'b1, writes, address, data};
      tick;
      host_req = 0;
      word = {32'd0, host_rdata};
      if ({host_rvalid, host_err} !== 2'b10 && !failed) begin
        $display("FAIL: launch %0d:%0s: the port did not take an access to 0x%0h", launches - 1, label, address);
        failed = 1;
      end
    end
  endtask

  // These take no clock. The bytes without a strobe read as those of y, which holds what is expected.
  task read_memory(input [31:0] address, input [3:0] strobes);
    integer k;
    begin
      word = {32'd0, y[31:0]};
      for (k = 0; k < 4; k = k + 1) if (strobes[k]) word[8*k +: 8] = system.memory.bytes[4*address+k];
    end
  endtask

  task write_memory(input [31:0] address, input [CELL-1:0] data, input [3:0] strobes);
    integer k;
    for (k = 0; k < 4; k = k + 1) if (strobes[k]) system.memory.bytes[4*address+k] = data[8*k +: 8];
  endtask

  // The scratchpad starts with the simulator's junk, which a speculated load may meet.
  reg [31:0] junk [0:SCRATCHPAD_WORDS-1];
  task load_memories(input [31:0] words);
    begin
      for (i = 0; i < words; i = i + 1) write_memory(i, image[i][31:0], 4'hf);
      $readmemh("scratchpad.hex", junk);
      for (i = 0; i < SCRATCHPAD_WORDS; i = i + 1) access(1, SCRATCHPAD + 4 * i, junk[i]);
      access(1, INTERRUPT_ENABLE, EVENT_HALT);
    end
  endtask

  // After a halt the interrupt is high, until the host clears it.
  task check_interrupt;
    begin
      failed = irq !== 1'b1;
      access(1, INTERRUPT_PENDING, EVENT_HALT);
      failed = failed || irq !== 1'b0;
      if (failed) $display("FAIL: launch %0d: the interrupt did not rise at the halt, or did not fall", launches - 1);
    end
  endtask
