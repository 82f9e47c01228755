package scan

// GenerateWithin is Generate with another budget for separation.
func GenerateWithin(p Problem, budget int64) ([]Node, error) { return generate(p, budget, 0) }
