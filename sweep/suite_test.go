package sweep

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sumCase = "[[case]]\nkernel = 'sum.c'\narch = '4x4'\ndata = 'in.json'\n"

func runSuite(t *testing.T, text string) (*Suite, []Outcome) {
	workIn(t, map[string]string{
		"s.toml":   text,
		"sum.c":    "#include \"sum.h\"\nint sum(int a[3]) { int s = 0; for (int i = 0; i < 3; i++) s += a[i]++; return s; }",
		"sum.h":    "",
		"in.json":  `{"a": [1, 2, 3]}`,
		"six.json": `{"return": 6}`, "null.json": `{"b": null}`, "two.json": `{"return": 6} {"return": 7}`,
	})
	suite, err := LoadSuite("s.toml")
	require.NoError(t, err, text)
	outcomes, err := suite.Run(t.Context(), nil, Options{})
	require.NoError(t, err)
	return suite, outcomes
}

func TestNoExpectationIsMetByDefault(t *testing.T) {
	for _, expectation := range []string{
		"max_ii = 0", "max_cycles = 0", "outputs = { b = [] }", "outputs = { return = {} }", "outputs = 'null.json'", "outputs = 'two.json'",
	} {
		_, outcomes := runSuite(t, sumCase+expectation)
		assert.False(t, outcomes[0].Passed, expectation)
	}
}

func TestALoopThatIsNotPipelinedMeetsNoLimitOnII(t *testing.T) {
	const short = "[[case]]\nkernel = 'crc32'\narch = '4x4'\nset = 'contexts=4'\n"
	_, outcomes := runSuite(t, short+"max_ii = 100")
	assert.Equal(t, []Failure{{"ii", "at most 100", "a loop that is not pipelined"}}, outcomes[0].Failures)
	suite, outcomes := runSuite(t, short)
	assert.True(t, outcomes[0].Passed, outcomes[0].Failures)
	files, err := suite.Update(outcomes)
	require.NoError(t, err)
	assert.Contains(t, string(files["s.toml"]), "max_cycles")
	assert.NotContains(t, string(files["s.toml"]), "max_ii")
}

func TestABadSuiteGetsItsLineAndCause(t *testing.T) {
	const fir = "[[case]]\nkernel = 'fir'\narch = '4x4'\n"
	for text, want := range map[string]string{
		"max_ii = 1\n" + fir:                          "s.toml:1: max_ii: this key belongs to one case",
		fir + "[outputs]\nreturn = 1":                 "s.toml:4: outputs: this key belongs to one case",
		fir + "refused = ''":                          "refused takes true, or a part of the message",
		fir + "data = 'no.json'\nrefused = 'no such'": "there is no data file",
		fir + "max_ii = 'one'":                        "s.toml:4: case.max_ii: expected a whole number, not a string",
		fir + "max_steps = -1":                        "s.toml:1: max_steps: this cannot be negative",
		"[case]\nkernel = 'fir'":                      "each under a line [[case]]",
	} {
		_, err := LoadSuite(written(t, "s.toml", text))
		assert.ErrorContains(t, err, want, text)
	}
}

func TestAnUpdateDamagesNoFile(t *testing.T) {
	for outputs, want := range map[string]string{
		"'in.json'":  "would overwrite the input in.json",
		"'sum.c'":    "would overwrite the input sum.c",
		"'sum.h'":    "sum.h\n  hint: give the outputs a file of their own",
		"'two.json'": "holds no JSON object",
		"'six.json'\n[[case]]\nkernel = 'fir'\narch = '4x4'\noutputs = 'six.json'": "s.toml:1: this case passes, and would fail",
	} {
		suite, outcomes := runSuite(t, sumCase+"outputs = "+outputs)
		files, err := suite.Update(outcomes)
		assert.ErrorContains(t, err, want, outputs)
		assert.Empty(t, files)
	}
}

func TestAnUpdateKeepsAMistypedOutputFailing(t *testing.T) {
	for _, outputs := range []string{"outputs = { retrun = 6, a = [2, 3, 4] }", "[case.outputs]\nretrun = 6"} {
		suite, outcomes := runSuite(t, sumCase+outputs)
		files, err := suite.Update(outcomes)
		require.NoError(t, err)
		assert.Empty(t, files)
		assert.Equal(t, []Failure{{"retrun", "6", "no such output"}}, outcomes[0].Failures)
	}
}

func TestAnUpdateFollowsTheLayout(t *testing.T) {
	const indented = "[[case]]\r\n  kernel = 'sum.c'\r\n  arch = '4x4'\r\n  name = '''a\r\n[[case]]'''\r\n"
	suite, outcomes := runSuite(t, sumCase+"max_ii = 0 # to be filled in\n[case.outputs]\nreturn = 0\n")
	files, err := suite.Update(outcomes)
	require.NoError(t, err)
	assert.Equal(t, sumCase+"max_ii = 1 # to be filled in\n[case.outputs]\nreturn = 6\n", string(files["s.toml"]))
	assert.True(t, outcomes[0].Passed)

	suite, outcomes = runSuite(t, indented)
	files, err = suite.Update(outcomes)
	require.NoError(t, err)
	assert.Contains(t, string(files["s.toml"]), indented+"  max_ii = 1\r\n  max_cycles = ")
}

func TestAnUpdateKeepsCommentsThatAreNotUTF8(t *testing.T) {
	const text = "\ufeff# caf\xe9\n" + sumCase + "MAX_II\t= 0 # na\xefve"
	suite, outcomes := runSuite(t, text)
	files, err := suite.Update(outcomes)
	require.NoError(t, err)
	assert.Equal(t, strings.Replace(text, "= 0", "= 1", 1), string(files["s.toml"]))
}

func TestAnUpdateUndoesNoEdit(t *testing.T) {
	suite, outcomes := runSuite(t, sumCase)
	require.NoError(t, os.WriteFile("s.toml", []byte(sumCase+"# a new line"), 0o600))
	_, err := suite.Update(outcomes)
	assert.ErrorContains(t, err, "changed while its cases were running")
}

func TestJUnitTellsAnErrorFromAFailure(t *testing.T) {
	suite, outcomes := runSuite(t, sumCase+"name = 'a'\n"+sumCase+"name = 'b'\nmax_ii = 0\n"+sumCase+"func = 'none'")
	text := suite.JUnit(outcomes)
	assert.Contains(t, text, `<testsuite name="s.toml" tests="3" failures="1" errors="1" skipped="0"`)
	assert.Regexp(t, `(?s)name="b" classname="s".*<failure message="ii: .*<error message="status: `, text)
}
