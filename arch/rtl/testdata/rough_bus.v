// Drives the device as a careless host on a busy bus would, and holds it to the rules of OBI and to a plain model of its copies.
// The test defines the register map's offsets, and CONFIGURE, which loads a loop that copies the array of entry 0 to that of entry 1.
module rough_bus;
  localparam BYTES = `BUS_BYTES, MAIN = 512, NEAR = 128, OWN = 64; // blocks stay below NEAR, and the host has the OWN bytes after that

  reg clk = 0, rst = 1, host_req = 0, host_we = 0, main_gnt = 0, main_rvalid = 0, main_err = 0;
  reg [31:0] host_addr, host_wdata;
  reg [3:0] host_be;
  reg [8*BYTES-1:0] main_rdata;
  wire host_gnt, host_rvalid, host_err, irq, main_req, main_we, main_auser;
  wire [31:0] host_rdata, main_addr;
  wire [BYTES-1:0] main_be;
  wire [8*BYTES-1:0] main_wdata;
  cgra dut (.*);
  always #2 clk = !clk;

  task require(input holds, input string what);
    if (holds !== 1'b1) $fatal(1, "FAIL at %0t: %0s", $time, what);
  endtask
  initial #4000000 require(0, "the device hangs");

  function integer below(input integer bound);
    below = {$random} % bound;
  endfunction

  // Main memory grants and answers when it likes. An address past its end is an error.
  reg [7:0] memory [0:MAIN-1];
  reg [8*BYTES:0] answers [0:7];
  reg [32+1+BYTES+1-1:0] waiting;
  reg [8*BYTES-1:0] waiting_data;
  reg waits = 0;
  integer taken = 0, answered = 0, firsts = 0, k;
  always @(posedge clk) begin
    if (waits) require(main_req && {main_addr, main_we, main_be, main_auser} === waiting, "a request changed before its grant");
    if (waits && main_we) require(main_wdata === waiting_data, "a write's data changed before its grant");
    {waits, waiting, waiting_data} = {main_req && !main_gnt, main_addr, main_we, main_be, main_auser, main_wdata};
    main_rvalid <= 0;
    main_rdata <= 'x;
    if (main_req && main_gnt) begin
      require(|main_be && !(|(main_be + (main_be & -main_be) & main_be)) && main_addr % BYTES == 0, "the byte enables have a gap, or disagree with the address");
      for (k = 0; k < BYTES; k++) begin
        if (main_be[k] && main_we) memory[main_addr+k] = main_wdata[8*k +: 8];
        answers[taken%8][8*k +: 8] = main_be[k] && !main_we ? memory[main_addr+k] : 'x;
      end
      answers[taken%8][8*BYTES] = main_addr >= MAIN;
      firsts += main_auser;
      taken++;
    end
    if (answered < taken && below(3) != 0) begin
      {main_rvalid, main_err, main_rdata} <= {1'b1, answers[answered%8]};
      answered++;
    end
    main_gnt <= below(3) != 0;
  end

  integer refusals = 0; // the clocks in which the host waited for a grant
  task access(input writes, input [31:0] offset, input [31:0] data, input [3:0] strobes);
    begin
      {host_req, host_we, host_addr, host_wdata, host_be} = {1'b1, writes, 32'hc0000000 | offset, data, strobes};
      @(posedge clk);
      while (!host_gnt) begin
        refusals++;
        @(posedge clk);
      end
      @(negedge clk) require(host_rvalid, "a granted access has no response");
      host_req = 0;
    end
  endtask
  task write(input [31:0] offset, input [31:0] data);
    begin
      access(1, offset, data, 4'hf);
      require(!host_err, "a write was refused");
    end
  endtask
  task read(input [31:0] offset);
    access(0, offset, 'x, 4'hf);
  endtask
  task await_interrupt(input [31:0] events);
    begin
      write(`INTERRUPT_ENABLE, events);
      while (!irq) @(negedge clk);
      write(`INTERRUPT_PENDING, events);
      require(!irq, "the interrupt stays after the host has cleared it");
    end
  endtask

  reg [7:0] far_model [0:MAIN-1], near_model [0:NEAR+OWN-1];
  integer blocks = 0, i, row, column;
  task store(input integer word, input [31:0] data, input [3:0] strobes);
    begin
      access(1, `SCRATCHPAD + 4 * word, data, strobes);
      for (column = 0; column < 4; column++) if (strobes[column]) near_model[4*word+column] = data[8*column +: 8];
    end
  endtask
  task check_word(input integer word);
    begin
      read(`SCRATCHPAD + 4 * word);
      require(host_rdata === {near_model[4*word+3], near_model[4*word+2], near_model[4*word+1], near_model[4*word]}, "the scratchpad differs");
    end
  endtask
  task move(input out, input integer main, near, bytes, rows, main_stride, near_stride);
    begin
      write(`DMA_MAIN, main);
      write(`DMA_LOCAL, near);
      if (rows != 1) begin
        write(`DMA_ROWS, rows);
        write(`DMA_MAIN_STRIDE, main_stride);
        write(`DMA_LOCAL_STRIDE, near_stride);
      end
      write(out ? `DMA_OUT : `DMA_IN, bytes);
      blocks += bytes > 0 && rows > 0;
      for (row = 0; row < rows; row++)
        for (column = 0; column < bytes; column++)
          if (out) far_model[main+row*main_stride+column] = near_model[near+row*near_stride+column];
          else near_model[near+row*near_stride+column] = far_model[main+row*main_stride+column];
    end
  endtask
  task point(input integer entry, address, pitch); // at far halfwords
    begin
      write(`TABLE + 16 * entry, address);
      write(`TABLE + 16 * entry + 4, 0);
      write(`TABLE + 16 * entry + 8, 20);
      write(`TABLE + 16 * entry + 12, pitch << `MODE_PITCH_AT | `MODE_FAR | 1);
    end
  endtask

  initial begin
    for (i = 0; i < MAIN; i++) {memory[i], far_model[i]} = {2{8'($random)}};
    @(negedge clk) rst = 0;
    for (i = 0; i < (NEAR + OWN) / 4; i++) store(i, $random, 4'hf);

    repeat (150) begin
      move(below(2), 100 + below(200), 30 + below(30), below(20), below(4), below(90) - 45, below(30) - 15);
      repeat (below(3)) begin
        store((NEAR + below(OWN)) / 4, $random, 1 + below(15));
        check_word((NEAR + below(OWN)) / 4);
      end
    end
    require(refusals > 0, "the queue was never full");

    // The far accesses of this launch wait for the blocks before them.
    `CONFIGURE
    point(0, 3, 2);
    point(1, 401, 5);
    move(1, 1, 2, 60, 1, 0, 0);
    write(`INTERRUPT_PENDING, `EVENT_DRAINED);
    write(`LAUNCH, 20);
    for (i = 0; i < 20; i++) {far_model[402+5*i], far_model[401+5*i]} = {far_model[4+2*i], far_model[3+2*i]};
    access(1, `TABLE, 0, 4'hf);
    require(host_err, "the table took a write while the array ran");
    await_interrupt(`EVENT_DRAINED);
    read(`STATUS);
    require(host_rdata === 1, "the array is not busy with an empty queue");
    check_word(0);
    read(`STATUS);
    require(host_rdata === 0, "the host reached the scratchpad while the array ran");
    await_interrupt(`EVENT_HALT);

    for (i = 0; i < MAIN; i++) require(memory[i] === far_model[i], "main memory differs");
    for (i = 0; i < (NEAR + OWN) / 4; i++) check_word(i);
    require(firsts == blocks + 40, "auser does not mark each block's first request");

    access(1, `DMA_IN, 4, 4'h3);
    require(host_err, "a register took half a word");
    read(`INTERRUPT_PENDING);
    require(host_rdata === 0, "an event has no cause");
    move(0, MAIN, 0, 1, 1, 0, 0);
    await_interrupt(`EVENT_BUS_ERROR);
    $display("PASS");
    $finish;
  end
endmodule
