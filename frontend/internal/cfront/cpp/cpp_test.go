package cpp

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap/internal/testkit/outside"
)

func options(defines ...string) Options {
	never := func(string) bool { return false }
	return Options{
		Defines:  defines,
		Standard: os.DirFS("../headers"), HasAttribute: never, HasBuiltin: never,
	}
}

// run returns the tokens of the user's text.
func run(t *testing.T, text string, defines ...string) []Token {
	t.Helper()
	output, err := Run("k.c", text, options(defines...))
	require.NoError(t, err)
	return slices.DeleteFunc(output.Tokens, Token.IsStandard)
}

func texts(tokens []Token) (all []string) {
	for _, t := range tokens {
		all = append(all, t.Text)
	}
	return all
}

const expansions = `
#define CAT(a, b) a ## b
#define CAT3(a, b, c) a ## b ## c
#define STR(x) #x
#define XSTR(x) STR(x)
#define ID(x) x
#define NONE
CAT(<, <) CAT(+, =) CAT(1, e3) CAT(., 5) CAT(L, 'a') CAT(,) CAT(a,) CAT(,b) CAT3(,,c) CAT3(a,,c) CAT(ST, R)(x) CAT(NONE, 1) CAT(a b, c d)
STR( a  "b\n"  '"' ) STR() STR(a
b) XSTR(ID(a)ID(b) ID( c )) XSTR(a NONE b) XSTR(CAT(a, b) CAT(, c)) STR(\n)
#define SELF SELF + ID(SELF)
#define PING PONG 1
#define PONG PING 2
SELF PING ID(ID)(3) ID(ID(ID(4))) ID
(5) ID + ID((a, b))
#define f(a) a * g
#define g(a) f(a)
f(2)(9)
#define OPEN ID(
OPEN 7)
#define LATER(m) m NONE
#define AGAIN() LATER(AGAIN_)()
#define AGAIN_() AGAIN
ID(ID(AGAIN()))
#define LOG(format, ...) p(format, ## __VA_ARGS__)
#define NAMED(rest...) p(0, ##rest) #rest
#define OPT(a, ...) a __VA_OPT__(+ (__VA_ARGS__) a ## a) x ## __VA_OPT__(y) #__VA_OPT__(a b)
LOG(1) LOG(1,) LOG(1, ID(2), 3) NAMED() NAMED(1,  2,3) OPT(k) OPT(k, NONE) OPT(k, 1, 2)
ID(1
#ifdef NONE
 2
#else
 3
#endif
)
#define N 1
#pragma push_macro("N")
#undef N
#define N 2
N _Pragma("pop_macro(\"N\")") N
__COUNTER__ __COUNTER__ __LINE__ __INCLUDE_LEVEL__ sp\
lit 0x1e+2 a+++b ..5 $a é /* one
two */ // three \
four
#if 0
#line 5
it's
#endif
__LINE__
#line 70 "other.c"
__LINE__ __FILE__
`

func TestMacrosExpandAsGCCsDo(t *testing.T) {
	outside.Need(t, "gcc")
	text := expansions
	for _, expression := range []string{
		"(2 && 3) == 1", "(0u || 0) - 1 < 0", "-1 >> 1u < 0", "-1 < 0u", "(1 ? -1 : 0u) > 0", "0b101 == 5 && 010 == 8 && 0xfUL == 15", "1 << -1", "-7 / 2 == -3 && -7 % 2 == -1",
		"0 && 1 / 0", "1 ? 2 : 1 / 0", "(1, 0)", "~0 == -1 && ~0u > 0", "0xffffffffffffffff > 0", "1 + 2 * 3 == 7 && (1 | 2 ^ 3 & 4) == 3", "2 >= 2 && 2 <= 2 && 1 != 2 && !(1 > 1)",
		`'\377' < 0`, `'ab' == 0x6162`, `'é' == 0xc3a9`, `L'é' == 0xe9`, `u'\x41' - 66 > 0`, `'\e' + '\'' == 66`, "defined NONE && defined(ID) && !defined OTHER", "ID", "UNKNOWN == 0",
		"__has_include(<stdint.h>) && !__has_include(<no/such.h>) && defined __has_attribute", "__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__", "__STDC_VERSION__ == 201710L",
	} {
		text += "#if " + expression + "\nSTR(yes)\n#else\nSTR(no)\n#endif\n"
	}
	p := &preprocessor{}
	assert.Equal(t, texts(p.scan(nil, strings.ReplaceAll(gcc(t, text, "-E", "-P"), `\U000000e9`, "é"))), texts(run(t, text)))
}

func TestWhatGCCRefusesIsAnErrorWithItsPlace(t *testing.T) {
	for text, message := range map[string]string{
		"#if VERSION(3)\n#endif":                     "k.c:1:5: VERSION is not a macro with parameters",
		"#if 1 +\n#endif":                            "k.c:1:2: the expression of this #if ends too early",
		"#if 1.5\n#endif":                            "k.c:1:5: unexpected 1.5",
		"#if 1 / 0\n#endif":                          "k.c:1:7: division by zero",
		"#define F(a, b) a\n#if F(1)\n#endif":        "k.c:2:5: the macro F takes 2 arguments, not 1",
		"\n#if 1":                                    "k.c:2:2: this conditional has no #endif",
		"#if 1\n#else\n#else\n#endif":                "k.c:3:2: this #else follows an #else",
		"#endif":                                     "k.c:1:2: this #endif has no #if",
		"#define F(a, a) a":                          "two parameters named a",
		"#define F(a) a ##":                          "## needs an operand",
		"int x; /* open":                             "k.c:1:8: this comment has no end",
		"#error 16 bits only":                        "k.c:1:2: #error 16 bits only",
		`_Pragma("GCC error \"no\"")`:                `k.c:1:1: #pragma GCC error "no"`,
		"#include <signal.h>\n#if SIGRTMIN\n#endif":  "k.c:2:5: the value of the system's macro SIGRTMIN is not built in",
		"#define I <no.h>\n#include I":               "k.c:2: the header no.h was not found",
		"#define F(...) __VA_OPT__(\nF(1)":           "__VA_OPT__ takes an operand",
		"#define F(x) __has_include(x\n#if F(<a.h>)": "lacks its )",
	} {
		_, err := Run("k.c", text, options())
		assert.ErrorContains(t, err, message, text)
	}
}

func TestTokensThatDoubleAreRefused(t *testing.T) {
	nested := strings.Repeat("D(", 40) + "x" + strings.Repeat(")", 40)
	uses := []string{nested, "#if " + nested, "#pragma unroll " + nested, "#include " + nested}
	for i, macros := range []string{
		"#define C(a, b) a##b\n#define D(x) C(x, x)\n",
		"#define S(x) #x\n#define D(x) S(x)\n", // the backslashes double
		"#define S(x) #x\n#define D(x) S(x x)\n",
		"#define C(...) __VA_ARGS__##__VA_OPT__(__VA_ARGS__)\n#define D(x) C(x)\n",
	} {
		_, err := Run("k.c", macros+uses[i], options())
		require.ErrorContains(t, err, "k.c:3: the tokens that # and ## make up to here are longer than the limit of 16 MB")
	}
}

func FuzzRun(f *testing.F) {
	f.Add(expansions)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "include") || strings.Contains(text, "import") {
			t.Skip("it could name any file of this machine")
		}
		_, _ = Run("k.c", text, options())
	})
}
