// IEEE 754 arithmetic in float and, if BITS is 64, double. It rounds to the nearest, ties to even,
// keeps subnormals, and gives a quiet NaN with no payload and with the sign that x86-64 gives it.
// Any other op gives 0. Both types share one datapath, and all operations share one rounder.
module cgra_op_float #(
  // PARAMETERS
) (
  input  wire [6:0]   op,
  input  wire [3:0]   type_to, type_from,
  input  wire [W-1:0] a, b,
  output reg  [W-1:0] y
);
  // OPCODES

  // INTEGER TYPES

  localparam P = BITS == 64 ? 53 : 24;  // the digits of a significand
  localparam R = 2 * P;                 // the digits of a result before it is rounded
  localparam [12:0] TOP_BIT = BITS - 1;

  // An unpacked operand is {nan, infinite, sign, exponent, digits}, and an unrounded result is the same with
  // R digits. The exponent, of 13 bits and signed, is the weight of the first digit, which may be 0.
  function [P+15:0] unpack(input [63:0] word, input wide);
    reg [10:0] field;
    reg [52:0] digits;
    reg special;
    begin
      field = wide ? word[62:52] : {3'b0, word[30:23]};
      special = wide ? &word[62:52] : &word[30:23];
      digits = {|field, wide ? word[51:0] : {word[22:0], 29'b0}};
      unpack = {special && |digits[51:0], special && ~|digits[51:0], wide ? word[63] : word[31],
                {2'b0, field[10:1], field[0] || !digits[52]} - (wide ? 13'd1023 : 13'd127), digits[52 -: P]};
    end
  endfunction

  // The sum keeps three more digits; the last says whether anything was shifted out.
  function [R+15:0] sum(input [P+15:0] p, q);
    reg p_nan, p_infinite, p_sign, q_nan, q_infinite, q_sign, swap;
    reg [12:0] p_exponent, q_exponent, gap;
    reg [P-1:0] p_digits, q_digits;
    reg [P+3:0] lesser, total;
    begin
      swap = $signed(p[P+12:0]) < $signed(q[P+12:0]);
      {p_nan, p_infinite, p_sign, p_exponent, p_digits} = swap ? q : p;
      {q_nan, q_infinite, q_sign, q_exponent, q_digits} = swap ? p : q;
      gap = p_exponent - q_exponent;
      lesser = {1'b0, q_digits, 3'b0};
      lesser = lesser >> gap | {{P+3{1'b0}}, |(lesser & ~({P+4{1'b1}} << gap))};
      total = {1'b0, p_digits, 3'b0} + (p_sign == q_sign ? lesser : -lesser);
      sum = {p_nan || q_nan || q_infinite && p_sign != q_sign, p_infinite, p_sign && (q_sign || |total),
             p_exponent + 13'd1, total, {P-4{1'b0}}};
    end
  endfunction

  function [R+15:0] product(input [P+15:0] p, q);
    reg p_nan, p_infinite, p_sign, q_nan, q_infinite, q_sign;
    reg [12:0] p_exponent, q_exponent;
    reg [P-1:0] p_digits, q_digits;
    begin
      {p_nan, p_infinite, p_sign, p_exponent, p_digits} = p;
      {q_nan, q_infinite, q_sign, q_exponent, q_digits} = q;
      product = {p_nan || q_nan || p_infinite && ~|q_digits || q_infinite && ~|p_digits, p_infinite || q_infinite,
                 p_sign != q_sign, p_exponent + q_exponent + 13'd1, {{P{1'b0}}, p_digits} * {{P{1'b0}}, q_digits}};
    end
  endfunction

  function [R+15:0] from_integer(input [BITS-1:0] p, input [3:0] kind);
    reg [BITS-1:0] mask;
    reg sign;
    begin
      mask = mask_of(kind);
      sign = SIGNED_TYPES[kind] && |(p & (mask ^ (mask >> 1)));
      from_integer = {2'b0, sign, TOP_BIT, (sign ? -p : p) & mask, {R-BITS{1'b0}}};
    end
  endfunction

  // It rounds towards zero, and NaN gives 0. A type of 32 or 64 bits saturates. A narrower one takes the low bits of an i32, or 0 past its range.
  function [63:0] to_integer(input [P+15:0] p, input [3:0] kind);
    reg nan, infinite, sign;
    reg [12:0] exponent;
    reg [P-1:0] digits;
    reg [BITS-1:0] mask, limit, size;
    begin
      {nan, infinite, sign, exponent, digits} = p;
      mask = mask_of(kind);
      if (SIGNED_TYPES[kind]) limit = sign ? mask ^ (mask >> 1) : mask >> 1;
      else limit = sign ? {BITS{1'b0}} : mask;
      size = {digits, {BITS-P{1'b0}}} >> (TOP_BIT[5:0] - exponent[5:0]);
      if (TYPES_32[kind]) begin
        if (infinite || exponent > TOP_BIT || size > limit) size = limit;
      end else if (exponent > 13'd30) size = {BITS{1'b0}};
      if (nan || exponent[12]) size = {BITS{1'b0}};
      if (sign) size = -size;
      sign = SIGNED_TYPES[kind] && |(size & (mask ^ (mask >> 1)));
      to_integer = sign ? ~{{64-BITS{1'b0}}, ~size & mask} : {{64-BITS{1'b0}}, size & mask};
    end
  endfunction

  function [63:0] quiet_nan(input wide, input sign);
    quiet_nan = wide ? {sign, 63'h7ff8_0000_0000_0000} : {32'b0, sign, 31'h7fc0_0000};
  endfunction

  function [63:0] rounded(input [R+15:0] p, input wide);
    reg nan, infinite, sign, sticky;
    reg [12:0] exponent, deficit;
    reg [R-1:0] digits;
    reg [6:0] zeros;
    reg [105:0] all;
    reg [62:0] size;
    begin
      {nan, infinite, sign, exponent, digits} = p;
      // Bring the first 1 to the top.
      zeros[6] = R > 64 && ~|(digits >> (R > 64 ? R - 64 : 0));
      if (zeros[6]) digits = digits << 64;
      zeros[5] = ~|digits[R-1 -: 32];
      if (zeros[5]) digits = digits << 32;
      zeros[4] = ~|digits[R-1 -: 16];
      if (zeros[4]) digits = digits << 16;
      zeros[3] = ~|digits[R-1 -: 8];
      if (zeros[3]) digits = digits << 8;
      zeros[2] = ~|digits[R-1 -: 4];
      if (zeros[2]) digits = digits << 4;
      zeros[1] = ~|digits[R-1 -: 2];
      if (zeros[1]) digits = digits << 2;
      zeros[0] = !digits[R-1];
      if (zeros[0]) digits = digits << 1;
      // From here the exponent is its field less 1, since adding the first digit carries into the field.
      exponent = exponent - {6'b0, zeros} + (wide ? 13'd1022 : 13'd126);
      deficit = exponent[12] ? -exponent : 13'd0;
      if (exponent[12] || !digits[R-1]) exponent = 13'd0;
      sticky = |(digits & ~({R{1'b1}} << deficit));
      all = {digits >> deficit, {106-R{1'b0}}};
      if (wide) begin
        size = {exponent[10:0], 52'b0} + {10'b0, all[105:53]} + {62'b0, all[52] && (all[53] || sticky || |all[51:0])};
        rounded = {sign, infinite || exponent > 13'd2045 ? {11'h7ff, 52'b0} : size};
      end else begin
        size = {32'b0, {exponent[7:0], 23'b0} + {7'b0, all[105:82]} + {30'b0, all[81] && (all[82] || sticky || |all[80:0])}};
        rounded = {32'b0, sign, infinite || exponent > 13'd253 ? {8'hff, 23'b0} : size[30:0]};
      end
      if (nan) rounded = quiet_nan(wide, sign);
    end
  endfunction

  // It gives {less, equal}; with a NaN, neither holds.
  function [1:0] order(input [P+15:0] p, q);
    if (p[P+15] || q[P+15]) order = 2'b00;
    else if (p == q || ~|{p[P-1:0], q[P-1:0]}) order = 2'b01;
    else if (p[P+13] != q[P+13]) order = {p[P+13], 1'b0};
    else order = {p[P+13] != ($signed(p[P+12:0]) < $signed(q[P+12:0])), 1'b0};
  endfunction

  function [63:0] evaluate(input [6:0] code, input [3:0] to, from, input [63:0] first, second);
    reg adds, subtracts, multiplies, reads_integer, gives_integer, casts, negates, copies_sign, sign, gives_double, reads_double, less, equal;
    reg [3:0] asks;
    reg [P+15:0] p, q;
    reg [R+15:0] exact;
    begin
      adds = HAS_FADD && code == FADD;
      subtracts = HAS_FSUB && code == FSUB;
      multiplies = HAS_FMUL && code == FMUL;
      reads_integer = HAS_INT2FP && code == INT2FP;
      gives_integer = HAS_FP2INT && code == FP2INT;
      casts = HAS_FPCAST && code == FPCAST;
      negates = HAS_FNEG && code == FNEG;
      copies_sign = HAS_COPYSIGN && code == COPYSIGN;
      asks = {HAS_FEQ && code == FEQ, HAS_FNE && code == FNE, HAS_FLT && code == FLT, HAS_FLE && code == FLE};
      gives_double = BITS == 64 && TYPES_64[to];
      reads_double = BITS == 64 && TYPES_64[casts || gives_integer ? from : to];

      p = unpack(first, reads_double);
      q = unpack(second, reads_double);
      exact = {p, {P{1'b0}}};
      {less, equal} = 2'b00;
      evaluate = 64'b0;
      if (adds || subtracts) exact = sum(p, {q[P+15:P+14], q[P+13] != subtracts, q[P+12:0]});
      if (multiplies) exact = product(p, q);
      // A NaN is negative unless an operand is a positive one. Of two, a subtraction heeds only the first.
      if ((adds || subtracts || multiplies) && exact[R+15])
        exact[R+13] = (!p[P+15] || p[P+13]) && (!q[P+15] || q[P+13] || subtracts && p[P+15]);
      if (reads_integer) exact = from_integer(first[BITS-1:0], from);
      if (adds || subtracts || multiplies || reads_integer || casts) evaluate = rounded(exact, gives_double);
      if (gives_integer) evaluate = to_integer(p, to);
      if (|asks) begin
        {less, equal} = order(p, q);
        evaluate = {63'b0, |(asks & {equal, !equal, less, less || equal})};
      end
      if (HAS_FMIN && code == FMIN)
        evaluate = (order(p, q) == 2'b10 || q[P+15] ? first : second) & {{32{gives_double}}, 32'hffff_ffff};
      if (HAS_FMAX && code == FMAX)
        evaluate = (order(q, p) == 2'b10 || q[P+15] ? first : second) & {{32{gives_double}}, 32'hffff_ffff};
      sign = negates && !p[P+13] || copies_sign && q[P+13];
      if (negates || copies_sign || HAS_FABS && code == FABS) begin
        if (p[P+15]) evaluate = quiet_nan(gives_double, sign);
        else if (gives_double) evaluate = {sign, first[62:0]};
        else evaluate = {32'b0, sign, first[30:0]};
      end
    end
  endfunction

  reg [63:0] result;
  wire unused = &{1'b0, result};  // a 32-bit word takes only the low half

  always @* begin
    if (active) result = evaluate(op, type_to, type_from, {{64-W{1'b0}}, a}, {{64-W{1'b0}}, b});
    else result = 64'b0;
    y = result[W-1:0];
  end
endmodule
