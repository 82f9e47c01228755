// Keeps for the host the last word that a unit's output delivered in each context.
module cgra_results #(parameter BITS = 64, CONTEXTS = 64, CONTEXT_BITS = 6) (
  input clk,
  input clear,
  input [CONTEXT_BITS-1:0] context_now,
  input delivers,
  input [BITS-1:0] word,
  input [CONTEXT_BITS-1:0] read_context,
  output [BITS:0] last // a flag above the word; both are 0 if this launch has delivered none
);
  reg [BITS-1:0] words [0:CONTEXTS-1];
  reg [CONTEXTS-1:0] delivered;

  assign last = delivered[read_context] ? {1'b1, words[read_context]} : {BITS+1{1'b0}};

  always @(posedge clk)
    if (clear) delivered <= {CONTEXTS{1'b0}};
    else if (delivers) begin
      delivered[context_now] <= 1'b1;
      words[context_now] <= word;
    end
endmodule
