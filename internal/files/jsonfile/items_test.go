package jsonfile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestListsPastTheLimitAreRefusedBeforeTheyAreDecoded(t *testing.T) {
	tooMany := "[" + strings.Repeat("0,", maxListItems) + "0]"
	assert.ErrorContains(t, CheckItems("p", `{"x": "bits", "loops": `+tooMany+"}"), "p: the file has more than the limit")
	assert.ErrorContains(t, CheckItems("p", `{"placement": `+tooMany+"}"), "more than the limit")
	assert.NoError(t, CheckItems("p", `{"loops": [{"program": {"bits": `+tooMany+`}}], "ir": "`+tooMany+`"}`))
}
