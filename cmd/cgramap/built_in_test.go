package main

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheVersionNamesTheCommitWhereTheBuildKnowsIt(t *testing.T) {
	commit := debug.BuildSetting{Key: "vcs.revision", Value: "0123456789abcdef0123"}
	for want, info := range map[string]*debug.BuildInfo{
		"(devel)":                    {},
		"v1.2.0":                     {Main: debug.Module{Version: "v1.2.0"}, Settings: []debug.BuildSetting{commit}},
		"(devel) 0123456789ab":       {Main: debug.Module{Version: "(devel)"}, Settings: []debug.BuildSetting{commit, {Key: "vcs.modified", Value: "false"}}},
		"(devel) 0123456789ab+dirty": {Settings: []debug.BuildSetting{commit, {Key: "vcs.modified", Value: "true"}}},
	} {
		assert.Equal(t, want, versionOf(info))
	}
}
