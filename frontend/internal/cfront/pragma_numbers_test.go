package cfront

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLoopPragmasKeepOnlyLiteralsAndNames(t *testing.T) {
	for written, want := range map[string]string{
		"unroll":                              "unroll",
		"unroll 16 / 2":                       "unroll 8",
		"unroll(0x10)":                        "unroll(16)",
		"unroll n / 2":                        "unroll n / 2",
		"UNROLL 010 on(1 + 1)":                "UNROLL 8 on(2)",
		"cgra block(2 * 2, sizeof(long))":     "cgra block(4, 8)",
		"cgra block (1+1) 4u":                 "cgra block 2 4",
		"cgra skew(-(1))":                     "cgra skew(-1)",
		"cgra interchange(j, i) on (3 - 1)":   "cgra interchange(j, i) on (2)",
		"cgra schedule(i + j, 1 + 1)":         "cgra schedule(i + j, 2)",
		"cgra specialize(n=1L << 40, m = -2)": "cgra specialize(n=1099511627776, m = -2)",
		"cgra split(1 / 0)":                   "cgra split(1 / 0)",
		"cgra split(1.5)":                     "cgra split(1.5)",
		"cgra shift 4 -2":                     "cgra shift 4 -2",
		"acme tile(2 * 2)":                    "acme tile(2 * 2)",
	} {
		assert.Equal(t, want, foldPragma(written))
	}
}
