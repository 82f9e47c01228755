package opgraph

import (
	"regexp"
	"strconv"
	"strings"
)

var decimalNumber = regexp.MustCompile(`^(?:\+|(-))?(\d*)\.?(\d*)(?:[eE]([+-]?\d+))?$`)

// plainInteger rewrites a decimal number such as 3.0 or 1.5e18 as digits alone. It returns "" unless the number is whole
// and has at most the 20 digits of a word. It works on the text, as a double would round a long number.
func plainInteger(text string) string {
	const mostDigits = 20
	parts := decimalNumber.FindStringSubmatch(text)
	if parts == nil || parts[2]+parts[3] == "" {
		return ""
	}
	sign, digits, fraction := parts[1], strings.TrimLeft(parts[2]+parts[3], "0"), parts[3]
	if digits == "" {
		return "0"
	}
	exponent, _ := strconv.ParseInt(parts[4], 10, 32) // 0 if there is none, and the nearest int32 if it is larger
	significant := strings.TrimRight(digits, "0")
	zeros := exponent + int64(len(digits)-len(significant)-len(fraction))
	if zeros < 0 || zeros+int64(len(significant)) > mostDigits {
		return ""
	}
	return sign + significant + strings.Repeat("0", int(zeros))
}
