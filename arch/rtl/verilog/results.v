// Keeps for the host the last word that a unit's output delivered in each context, in a synchronous RAM.
module cgra_results #(parameter BITS = 64, CONTEXTS = 64, CONTEXT_BITS = 6) (
  input clk,
  input clear,
  input [CONTEXT_BITS-1:0] context_now,
  input delivers,
  input [BITS-1:0] word,
  input reads,
  input [CONTEXT_BITS-1:0] read_context,
  output [BITS:0] last // after a read, a flag above the word; both are 0 in any other clock, or if this launch has delivered none
);
  reg [BITS-1:0] words [0:CONTEXTS-1];
  reg [CONTEXTS-1:0] delivered;
  reg [BITS-1:0] answer;
  reg answers;

  // A delivery has the one port first. The host has no use for a result before the array halts.
  wire [CONTEXT_BITS-1:0] address = delivers ? context_now : read_context;
  assign last = answers ? {1'b1, answer} : {BITS+1{1'b0}};

  always @(posedge clk) begin
    if (clear) delivered <= {CONTEXTS{1'b0}};
    else if (delivers) delivered[context_now] <= 1'b1;

    if (delivers) words[address] <= word;
    if (reads && !delivers) answer <= words[address];
    answers <= reads && !delivers && delivered[read_context];
  end
endmodule
