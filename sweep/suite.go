package sweep

import (
	"context"
	"regexp"

	"cgramap/internal/explore"
)

type (
	// Outcome is how a case went: its Name, whether it Passed, its Failures, its Result, and the Command that repeats it.
	Outcome = explore.Outcome
	// Failure is an expectation that was not met: What was compared, and the Expected and Actual values.
	Failure = explore.Failure
)

// Suite is a checked file of cases.
type Suite struct{ cases *explore.Suite }

// LoadSuite reads and checks a suite's file.
func LoadSuite(path string) (*Suite, error) {
	cases, err := explore.LoadSuite(path)
	if err != nil {
		return nil, err
	}
	return &Suite{cases}, nil
}

// Run runs the cases whose names match, and returns their outcomes in the order of the file. filter may be nil.
// A case that fails is no error.
func (s *Suite) Run(ctx context.Context, filter *regexp.Regexp, o Options) ([]Outcome, error) {
	return s.cases.Run(ctx, filter, o)
}
