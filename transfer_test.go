package cgramap

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPrivilegesCutTheTransferOfParticles(t *testing.T) {
	const particles, fields = 16, 8
	_, text, err := findKernel("particles")
	require.NoError(t, err)
	// This twin gives the same results, but reads and writes every field.
	twin := filepath.Join(t.TempDir(), "whole.c")
	text = strings.Replace(text, "attract(&p[i], &p[source]);", "{ Particle copy = p[i]; attract(&copy, &p[source]); p[i] = copy; }", 1)
	require.NoError(t, os.WriteFile(twin, []byte(text), 0o600))

	_, byField := mustVerify(t, mustRun(t, "particles"), mustMachine(t, "4x4"))
	_, whole := mustVerify(t, mustRun(t, twin), mustMachine(t, "4x4"))
	assert.Equal(t, string(whole.Data()), string(byField.Data()))
	assert.EqualValues(t, particles*2*fields, whole.Cycles.Transfer)
	assert.EqualValues(t, particles*(5+2), byField.Cycles.Transfer, "pos, mass and force go in, and force comes out")
}

func TestALoopWithAVeryNegativeCountCopiesNothingOut(t *testing.T) {
	path := filepath.Join(t.TempDir(), "k.c")
	require.NoError(t, os.WriteFile(path, []byte(`struct body { int mass; int samples[4]; };
int kernel(int w, int lowest, struct body r[12]) {
  int s = r[9].samples[1];
  for (int i = 0; i < (lowest < w ? lowest : w); i++) r[i].samples[0] *= 3;
  return s;
}
int main(void) { static struct body r[12]; return kernel(12, -2147483647, r); }`), 0o600))
	_, report := mustVerify(t, mustRun(t, path), mustMachine(t, "4x4"))
	assert.True(t, report.Verified)
	assert.Less(t, report.Cycles.Transfer, int64(48))
}
