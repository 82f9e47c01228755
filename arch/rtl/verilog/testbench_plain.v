  reg host_write = 0, memory_write = 0;
  reg [31:0] host_address = 0, host_write_data = 0, memory_address = 0;
  reg [W-1:0] memory_write_data = 0;
  wire [31:0] host_read_data;
  wire [W-1:0] memory_read_data;
  wire busy;
  // INSTANCES

  // Takes a clock, and leaves in word what a read gives.
  task access(input writes, input [31:0] address, input [31:0] data);
    begin
      {host_write, host_address, host_write_data} = {writes, address, data};
      tick;
      host_write = 0;
      word = {32'd0, host_read_data};
    end
  endtask

  // A word of this memory has no parts, so these ignore their strobes.
  task read_memory(input [31:0] address, input [3:0] strobes);
    if (command == "F") backdoor(0, address, 0);
    else begin
      memory_address = address;
      if (HAS_RAM_BANKS) tick;
      #1 word = {{64-W{1'b0}}, memory_read_data};
    end
  endtask

  task write_memory(input [31:0] address, input [CELL-1:0] data, input [3:0] strobes);
    begin
      {memory_write, memory_address, memory_write_data} = {1'b1, address, data};
      tick;
      memory_write = 0;
    end
  endtask

  task load_memories(input [31:0] words);
    for (i = 0; i < words; i = i + 1) backdoor(1, i, image[i][W-1:0]);
  endtask

  task check_interrupt;
    ; // there is none
  endtask
