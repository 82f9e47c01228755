package cgramap

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestListsPastTheLimitAreRefusedBeforeTheyAreDecoded(t *testing.T) {
	tooMany := "[" + strings.Repeat("0,", maxListItems) + "0]"
	_, err := ParseProgram("p", `{"format": "cgramap program", "version": 1, "x": "bits", "loops": `+tooMany+"}")
	assert.ErrorContains(t, err, "p: the file has more than the limit")
	_, err = readLayouts(written(t, []byte(`{"placement": `+tooMany+"}")))
	assert.ErrorContains(t, err, "more than the limit")
	assert.NoError(t, checkItems("p", `{"loops": [{"program": {"bits": `+tooMany+`}}], "ir": "`+tooMany+`"}`))
}
