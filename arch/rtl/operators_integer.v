// Integer operations, copies and selects. An operation reads its operands as values of
// its type, and extends its result to a word as the type's sign says. Any other op gives 0.
module cgra_op_integer #(
  // PARAMETERS
) (
  input  wire [6:0]   op,
  input  wire [3:0]   type_to, type_from,
  input  wire [W-1:0] a, b, c,
  output reg  [W-1:0] y
);
  // OPCODES

  // INTEGER TYPES

  localparam [BITS-1:0] ZERO = 0;

  // In these functions, mask has the bits of the type, and top has its highest.

  // A count is taken modulo 32, or modulo 64 in a 64-bit type.
  function [5:0] count(input [5:0] q, input [3:0] kind);
    count = {BITS == 64 && TYPES_64[kind] && q[5], q[4:0]};
  endfunction

  function [BITS-1:0] extend(input [BITS-1:0] p, mask, input fill);
    extend = fill ? p | ~mask : p & mask;
  endfunction

  function [BITS-1:0] shift_right(input [BITS-1:0] p, mask, input [5:0] by, input fill);
    reg unused_fill;
    {unused_fill, shift_right} = $signed({fill, extend(p, mask, fill)}) >>> by;
  endfunction

  function [BITS-1:0] value_of(input [BITS-1:0] p, input [3:0] kind);
    reg [BITS-1:0] mask;
    begin
      mask = mask_of(kind);
      value_of = extend(p, mask, SIGNED_TYPES[kind] && |(p & mask & ~(mask >> 1)));
    end
  endfunction

  // One comparator serves all. Flipping the sign bits gives signed numbers the order of unsigned ones.
  function [BITS-1:0] compare(input [6:0] code, input [BITS-1:0] p, q, mask, top);
    reg [BITS-1:0] flip;
    reg less, equal;
    begin
      flip = HAS_SLT && code == SLT || HAS_SLE && code == SLE || HAS_SMIN && code == SMIN || HAS_SMAX && code == SMAX ? top : ZERO;
      less = (p & mask ^ flip) < (q & mask ^ flip);
      equal = ((p ^ q) & mask) == ZERO;
      compare = ZERO;
      case (code)
        EQ:   if (HAS_EQ) compare[0] = equal;
        NE:   if (HAS_NE) compare[0] = !equal;
        SLT:  if (HAS_SLT) compare[0] = less;
        ULT:  if (HAS_ULT) compare[0] = less;
        SLE:  if (HAS_SLE) compare[0] = less || equal;
        ULE:  if (HAS_ULE) compare[0] = less || equal;
        SMIN: if (HAS_SMIN) compare = less ? p : q;
        UMIN: if (HAS_UMIN) compare = less ? p : q;
        SMAX: if (HAS_SMAX) compare = less ? q : p;
        UMAX: if (HAS_UMAX) compare = less ? q : p;
        default: ;
      endcase
    end
  endfunction

  // Division rounds towards zero. By zero, the quotient is 0 and the remainder is the dividend.
  // Long division gives both from one array; with / and %, Yosys builds two, and takes minutes.
  function [BITS-1:0] divide(input [BITS-1:0] p, q, mask, top, input is_signed, remainder);
    reg p_negative, q_negative;
    reg [BITS-1:0] dividend, divisor, quotient, rest, size;
    integer i;
    begin
      p_negative = is_signed && |(p & top);
      q_negative = is_signed && |(q & top);
      dividend = (p_negative ? -p : p) & mask;
      divisor = (q_negative ? -q : q) & mask;
      quotient = ZERO;
      rest = ZERO;
      for (i = BITS - 1; i >= 0; i = i - 1) begin
        rest = {rest[BITS-2:0], dividend[i]};
        quotient[i] = rest >= divisor;
        if (quotient[i]) rest = (rest - divisor) & (ONES >> i);  // the mask shows synthesis which bits are 0
      end
      size = remainder ? rest : divisor == ZERO ? ZERO : quotient;
      divide = p_negative != (q_negative && !remainder) ? -size : size;
    end
  endfunction

  // Smearing the ones downwards isolates the highest. The place of the type's top bit is all ones, so XOR subtracts from it.
  function [BITS-1:0] leading_zeros(input [BITS-1:0] p, mask, top);
    reg [BITS-1:0] smeared, highest;
    reg [6:0] place, last;
    integer i;
    begin
      smeared = p & mask;
      for (i = 1; i < BITS; i = 2 * i) smeared = smeared | smeared >> i;
      highest = smeared & ~(smeared >> 1);
      {place, last} = 14'd0;
      for (i = 0; i < BITS; i = i + 1) {place, last} = {place, last} | {{7{highest[i]}}, {7{top[i]}}} & {2{i[6:0]}};
      leading_zeros = {{BITS-7{1'b0}}, smeared[0] ? last ^ place : last + 7'd1};
    end
  endfunction

  // One multiplier gives either half of a product.
  function [BITS-1:0] product_half(input [BITS-1:0] p, q, mask, top, input is_signed, high);
    reg p_negative, q_negative;
    reg [2*BITS-1:0] product;
    reg [BITS-1:0] upper;
    begin
      p_negative = is_signed && |(p & top);
      q_negative = is_signed && |(q & top);
      product = {{BITS{1'b0}}, p & mask} * {{BITS{1'b0}}, q & mask};
      upper = mask == ONES ? product[BITS +: BITS] : mask == MASK_32 ? product[(BITS > 32 ? 32 : 0) +: BITS] :
        mask == MASK_16 ? product[(BITS > 16 ? 16 : 0) +: BITS] : product[8 +: BITS];
      product_half = high ? upper - (p_negative ? q : ZERO) - (q_negative ? p : ZERO) : product[BITS-1:0];
    end
  endfunction

  // The top bits of the operands and of the sum tell whether it has overflowed.
  function [BITS-1:0] saturating_sum(input [BITS-1:0] p, q, top, input is_signed, subtracts);
    reg [BITS-1:0] sum;
    reg p_top, q_top, sum_top, carry;
    begin
      sum = p + (subtracts ? ~q : q) + {{BITS-1{1'b0}}, subtracts};
      {p_top, q_top, sum_top} = {|(p & top), |(q & top) != subtracts, |(sum & top)};
      carry = p_top == q_top ? p_top : !sum_top;
      if (is_signed) saturating_sum = p_top == q_top && p_top != sum_top ? (p_top ? top : ~top) : sum;
      else saturating_sum = carry != subtracts ? {BITS{carry}} : sum;
    end
  endfunction

  function [BITS-1:0] clamp(input [BITS-1:0] p, low, high, mask, top);
    reg [BITS-1:0] raised;
    begin
      raised = (p & mask ^ top) < (low & mask ^ top) ? low : p;
      clamp = (high & mask ^ top) < (raised & mask ^ top) ? high : raised;
    end
  endfunction

  // A narrow value is repeated across the unit's bits, so one rotator serves every type.
  function [BITS-1:0] rotate_left(input [BITS-1:0] p, mask, input [5:0] by);
    integer i;
    begin
      rotate_left = p & mask;
      for (i = 8; i < BITS; i = 2 * i)
        if (!mask[i]) rotate_left = rotate_left | rotate_left << i;
      for (i = 0; 1 << i < BITS; i = i + 1)
        if (by[i]) rotate_left = rotate_left << (1 << i) | rotate_left >> BITS - (1 << i);
    end
  endfunction

  function [W-1:0] evaluate(input [6:0] code, input [3:0] to, from, input [BITS-1:0] p, q, r, input condition);
    reg [BITS-1:0] mask, top, result;
    begin
      mask = mask_of(to);
      top = mask & ~(mask >> 1);
      result = ZERO;
      case (code)
        ADD:    if (HAS_ADD) result = p + q;
        MUL, MULH, MULHU:
          if (HAS_MULH || HAS_MULHU) result = product_half(p, q, mask, top, HAS_MULH && code == MULH, !HAS_MUL || code != MUL);
          else if (HAS_MUL) result = p * q;
        MOV:    if (HAS_MOV) result = p;
        SUB:    if (HAS_SUB) result = p - q;
        SELECT: if (HAS_SELECT) result = condition ? q : r;
        AND:    if (HAS_AND) result = p & q;
        OR:     if (HAS_OR) result = p | q;
        XOR:    if (HAS_XOR) result = p ^ q;
        SHL:    if (HAS_SHL) result = p << count(q[5:0], to);
        LSHR, ASHR:
          if (HAS_LSHR || HAS_ASHR) result = shift_right(p, mask, count(q[5:0], to), HAS_ASHR && code == ASHR && |(p & top));
        EQ, NE, SLT, SLE, ULT, ULE, SMIN, SMAX, UMIN, UMAX:
          result = compare(code, p, q, mask, top);
        DIV, REM:
          if (HAS_DIV || HAS_REM) result = divide(p, q, mask, top, SIGNED_TYPES[to], !HAS_DIV || HAS_REM && code == REM);
        ABS:    if (HAS_ABS) result = |(p & top) ? -p : p;
        CLZ:    if (HAS_CLZ) result = leading_zeros(p, mask, top);
        SADDSAT, SSUBSAT, UADDSAT, USUBSAT:
          if (HAS_SADDSAT || HAS_SSUBSAT || HAS_UADDSAT || HAS_USUBSAT)
            result = saturating_sum(p, q, top, HAS_SADDSAT && code == SADDSAT || HAS_SSUBSAT && code == SSUBSAT,
              HAS_SSUBSAT && code == SSUBSAT || HAS_USUBSAT && code == USUBSAT);
        SSAT, USAT:
          if (HAS_SSAT || HAS_USAT) result = clamp(p, HAS_SSAT && code == SSAT ? ~q : ZERO, q, mask, top);
        ROTL, ROTR:
          if (HAS_ROTL || HAS_ROTR) result = rotate_left(p, mask, HAS_ROTR && code == ROTR ? -q[5:0] : q[5:0]);
        CAST:   if (HAS_CAST) result = value_of(p, from);
        BR, EXIT:
          if (HAS_BR || HAS_EXIT) result[0] = condition;
        default: ;
      endcase
      if (SIGNED_TYPES[to] && |(result & top)) evaluate = ~{{W-BITS{1'b0}}, ~result & mask};
      else evaluate = {{W-BITS{1'b0}}, result & mask};
    end
  endfunction

  wire unused = &{1'b0, b, c};  // a narrow unit reads only their low bits

  always @*
    if (active) y = evaluate(op, type_to, type_from, a[BITS-1:0], b[BITS-1:0], c[BITS-1:0], |a);
    else y = 0;
endmodule
