// Dot products: c plus the products of the signed bytes, or halfwords, in the low 32 bits of a and b. Any other op gives 0.
module cgra_op_packed #(
  // PARAMETERS
) (
  input  wire [6:0]   op,
  input  wire [3:0]   type_to,
  input  wire [W-1:0] a, b, c,
  output reg  [W-1:0] y
);
  // OPCODES

  function [31:0] of_bytes(input [31:0] p, q);
    reg signed [15:0] product;
    reg [17:0] total;
    integer i;
    begin
      total = 0;
      for (i = 0; i < 32; i = i + 8) begin
        product = $signed(p[i +: 8]) * $signed(q[i +: 8]);
        total = total + {{2{product[15]}}, product};
      end
      of_bytes = {{14{total[17]}}, total};
    end
  endfunction

  function [31:0] of_halfwords(input [31:0] p, q);
    of_halfwords = $signed(p[15:0]) * $signed(q[15:0]) + $signed(p[31:16]) * $signed(q[31:16]);
  endfunction

  function [W-1:0] evaluate(input [6:0] code, input [31:0] p, q, r);
    reg [31:0] sum;
    begin
      sum = 0;
      case (code)
        DOT4: if (HAS_DOT4) sum = of_bytes(p, q);
        DOT2: if (HAS_DOT2) sum = of_halfwords(p, q);
        default: ;
      endcase
      sum = sum + r;
      evaluate = {{W-31{sum[31]}}, sum[30:0]};
    end
  endfunction

  wire unused = &{1'b0, type_to, a, b, c, BITS[0]};  // the type is always i32

  always @*
    if (active) y = evaluate(op, a[31:0], b[31:0], c[31:0]);
    else y = 0;
endmodule
