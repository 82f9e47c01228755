// SIMULATION MODEL, NOT HARDWARE. Synthesis sees a black box: supply a module with these ports.
// Division, sqrt, floor, ceil, round and fmod are exact. The others use the simulator's C library,
// whose last bits may differ from cgramap's. Any other op gives 0.
(* blackbox *)
module cgra_op_model #(
  // PARAMETERS
) (
  input  wire [6:0]   op,
  input  wire [3:0]   type_to,
  input  wire [W-1:0] a, b,
  output reg  [W-1:0] y
);
`ifndef SYNTHESIS
  // OPCODES

  // DOUBLE

  localparam [62:0] INFINITY = {11'h7ff, 52'b0};
  localparam [63:0] NAN = 64'h7ff8_0000_0000_0000;
  localparam [63:0] TINY = {12'd926, 52'b0};  // 2**-97, whose last digit weighs as much as a subnormal float's

  function [63:0] widen(input [31:0] p);
    begin
      if (&p[30:23]) widen = {12'h7ff, p[22:0], 29'b0};
      else if (|p[30:23]) widen = {{4'b0, p[30:23]} + 12'd896, p[22:0], 29'b0};
      else widen = $realtobits($bitstoreal(TINY | {41'b0, p[22:0]}) - $bitstoreal(TINY));
      widen[63] = p[31];
    end
  endfunction

  // A double has more than twice a float's digits, so rounding a quotient or root again does no harm.
  function [63:0] narrow(input [63:0] p);
    begin
      narrow = {1'b0, p[62:0]};
      if (p[62:52] < 11'd897) narrow = $realtobits($bitstoreal(narrow) + $bitstoreal(TINY)) - TINY;
      else narrow = (narrow - {12'd896, 52'b0} + 64'h0fff_ffff + {63'b0, p[29]}) >> 29;
      if (narrow > 64'h7f80_0000) narrow = 64'h7f80_0000;
      narrow[31] = p[63];
    end
  endfunction

  // Halves round away from zero.
  function [63:0] nearest(input [63:0] p);
    real size;
    begin
      size = $bitstoreal({1'b0, p[62:0]});
      nearest = $realtobits(size - $floor(size) >= 0.5 ? $ceil(size) : $floor(size));
      nearest[63] = p[63];
    end
  endfunction

  // It takes the greatest multiple of the divisor by a power of two away, until none fits. Each step is exact.
  function [63:0] remainder(input [63:0] p, input [62:0] q);
    real rest, divisor, multiple;
    begin
      rest = $bitstoreal({1'b0, p[62:0]});
      divisor = $bitstoreal({1'b0, q});
      if (p[62:0] >= INFINITY || q > INFINITY || q == 63'b0) remainder = NAN;
      else begin
        multiple = divisor;
        while (multiple * 2.0 <= rest) multiple = multiple * 2.0;
        while (rest >= divisor) begin
          if (rest >= multiple) rest = rest - multiple;
          multiple = multiple / 2.0;
        end
        remainder = $realtobits(rest) | {p[63], 63'b0};
      end
    end
  endfunction

  // Verilog has no such function, and the quotient alone is not exact for a power of two.
  function real binary_log(input real x);
    real whole;
    begin
      binary_log = $ln(x) / $ln(2.0);
      whole = $floor(binary_log + 0.5);
      if (x > 0.0 && $pow(2.0, whole) == x) binary_log = whole;
    end
  endfunction

  // A step of Newton's method mends the error that comes of rounding 1/3.
  function [63:0] cube_root(input [63:0] p);
    real size, root;
    begin
      size = $bitstoreal({1'b0, p[62:0]});
      root = $pow(size, 1.0 / 3.0);
      cube_root = p[62:0] == 63'b0 || p[62:0] >= INFINITY ? p : $realtobits(root - (root - size / (root * root)) / 3.0);
      cube_root[63] = p[63];
    end
  endfunction

  // The sign of a result that is NaN: the one that glibc gives on x86-64, whatever runs this model.
  function nan_sign(input [6:0] code, input [63:0] p, q);
    real z;
    begin
      z = $bitstoreal(q);
      if (q[62:0] > INFINITY && (code == ATAN2 || p[62:0] <= INFINITY && is_binary(code))) nan_sign = q[63];
      else if (p[62:0] > INFINITY) nan_sign = p[63] && !(code == POW && z - 2.0 * $floor(z / 2.0) == 1.0 && z == $floor(z));
      else nan_sign = code != LOG10 && code != ASIN && code != ACOS;
    end
  endfunction

  function is_binary(input [6:0] code);
    is_binary = code == FDIV || code == FMOD || code == POW || code == ATAN2 || code == HYPOT;
  endfunction

  function [63:0] evaluate(input [6:0] code, input wide, input [63:0] first, second);
    reg [63:0] p, q;
    real x, z;
    begin
      p = first;
      q = second;
      if (!wide) {p, q} = {widen(first[31:0]), widen(second[31:0])};
      x = $bitstoreal(p[62:0] > INFINITY ? NAN : p);  // C's pow treats a signalling NaN differently
      z = $bitstoreal(q[62:0] > INFINITY ? NAN : q);
      case (code)
        FDIV:    evaluate = $realtobits(x / z);
        SQRT:    evaluate = $realtobits($sqrt(x));
        EXP:     evaluate = $realtobits($exp(x));
        LOG:     evaluate = $realtobits($ln(x));
        POW:     evaluate = $realtobits($pow(x, z));
        SIN:     evaluate = $realtobits($sin(x));
        COS:     evaluate = $realtobits($cos(x));
        TAN:     evaluate = $realtobits($tan(x));
        TANH:    evaluate = $realtobits($tanh(x));
        ATAN2:   evaluate = $realtobits($atan2(x, z));
        LOG2:    evaluate = $realtobits(binary_log(x));
        LOG10:   evaluate = $realtobits($log10(x));
        CBRT:    evaluate = cube_root(p);
        HYPOT:   evaluate = $realtobits($hypot(x, z));
        SINH:    evaluate = $realtobits($sinh(x));
        COSH:    evaluate = $realtobits($cosh(x));
        ASIN:    evaluate = $realtobits($asin(x));
        ACOS:    evaluate = $realtobits($acos(x));
        FLOOR:   evaluate = $realtobits($floor(x));
        CEIL:    evaluate = $realtobits($ceil(x));
        ROUND:   evaluate = nearest(p);
        FMOD:    evaluate = remainder(p, q[62:0]);
        default: evaluate = 64'b0;
      endcase
      if (evaluate[62:0] > INFINITY) evaluate = wide ? {nan_sign(code, p, q), NAN[62:0]} : {32'b0, nan_sign(code, p, q), 31'h7fc0_0000};
      else if (!wide) evaluate = narrow(evaluate);
    end
  endfunction

  reg [63:0] result;
  wire unused = &{1'b0, result};  // a 32-bit word takes only the low half

  always @* begin
    if (active) result = evaluate(op, BITS == 64 && type_to == F64, {{64-W{1'b0}}, a}, {{64-W{1'b0}}, b});
    else result = 64'b0;
`ifdef CGRA_TESTBENCH  // which settles the last bits
    if (active) result = testbench.settled(op, BITS == 64 && type_to == F64, {{64-W{1'b0}}, a}, is_binary(op) ? {{64-W{1'b0}}, b} : 64'b0, result);
`endif
    y = result[W-1:0];
  end
`endif
endmodule
