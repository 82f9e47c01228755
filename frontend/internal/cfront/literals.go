// This file gives literals their values and types.

package cfront

import (
	"errors"
	"strconv"
	"strings"

	"modernc.org/cc/v4"

	"cgramap/frontend/ir"
	"cgramap/opgraph"
)

func integerConstant(n cc.ExpressionNode, scalar opgraph.Type) *ir.Const {
	switch v := n.Value().(type) {
	case cc.Int64Value:
		return ir.Number(scalar, int64(v))
	case cc.UInt64Value:
		return ir.Number(scalar, int64(v))
	}
	fail(n, "this is not an integer constant")
	return nil
}

// integerLiteral gives a literal the first type that holds it among those that its base and suffix allow.
func integerLiteral(n *cc.PrimaryExpression) *ir.Const {
	text := strings.ToLower(n.Token.SrcStr())
	digits := strings.TrimRight(text, "ul")
	number, err := strconv.ParseUint(digits, 0, 64)
	if err != nil {
		fail(n, "%s is not an integer of up to 64 bits", text)
	}
	isUnsigned, isLong, isDecimal := strings.Contains(text, "u"), strings.Contains(text, "l"), digits[0] != '0'
	for _, scalar := range []opgraph.Type{opgraph.I32, opgraph.U32, opgraph.I64} {
		allowed := scalar.IsSigned() && !isUnsigned || !scalar.IsSigned() && (isUnsigned || !isDecimal)
		if word := opgraph.Word(number); allowed && (!isLong || scalar.Bits() == 64) && scalar.Wrap(word) == word && int64(word) >= 0 {
			return &ir.Const{Scalar: scalar, Word: word}
		}
	}
	return &ir.Const{Scalar: opgraph.U64, Word: opgraph.Word(number)}
}

func isString(n *cc.PrimaryExpression) bool {
	return n.Case == cc.PrimaryExpressionString || n.Case == cc.PrimaryExpressionLString
}

// characters returns those of a string literal, with the zero that ends it, and their type.
func characters(n cc.ExpressionNode) (words []opgraph.Word, char opgraph.Type) {
	switch text := n.Value().(type) {
	case cc.StringValue:
		for _, c := range []byte(text) {
			words = append(words, opgraph.I8.Wrap(opgraph.Word(c)))
		}
		return words, opgraph.I8
	case cc.UTF32StringValue:
		for _, c := range text {
			words = append(words, opgraph.I32.Wrap(opgraph.Word(c)))
		}
		return words, opgraph.I32
	}
	fail(n, "an array needs a list or a string as its initialiser")
	return nil, 0
}

func floatLiteral(n *cc.PrimaryExpression) *ir.Const {
	text, scalar := strings.ToLower(n.Token.SrcStr()), opgraph.F64
	if digits, ok := strings.CutSuffix(text, "f"); ok {
		text, scalar = digits, opgraph.F32
	}
	number, err := strconv.ParseFloat(text, scalar.Bits())
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		refuseWithHint(n, "a floating-point literal that is neither float nor double", "the array computes in those two; end it with f, or with no letter")
	}
	return &ir.Const{Scalar: scalar, Word: scalar.FromFloat(number)}
}
