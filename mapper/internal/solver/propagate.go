package solver

// propagated returns an equivalent model in which the variables that the constraints force stand only in
// clauses of their own. gophersat v1.4.0 needs that: it drops a cardinality constraint that has one forced
// literal, and it reads all constraints again for each round of forced ones.
func (m *Model) propagated() *Model {
	result := &Model{Vars: m.Vars}
	value := make([]int8, m.Vars+1)
	truth := func(lit Lit) int8 { return value[max(lit, -lit)] * int8(lit/max(lit, -lit)) }
	spare := make([]int32, len(m.rows)) // how many more literals may be false
	var forced []Lit
	force := func(row int) {
		lits, _ := m.row(row)
		for _, lit := range lits {
			if truth(lit) == 0 {
				value[max(lit, -lit)], forced = int8(lit/max(lit, -lit)), append(forced, lit)
			}
		}
	}
	for row := range m.rows {
		lits, least := m.row(row)
		spare[row] = int32(len(lits) - least)
		if spare[row] == 0 {
			force(row)
		}
	}
	columns := m.columns()
	for i := 0; i < len(forced); i++ {
		result.Clause(forced[i])
		for _, number := range columns[max(forced[i], -forced[i])] {
			row := int(max(number, -number)) - 1
			if (number > 0) == (forced[i] > 0) || row == len(m.rows) {
				continue
			}
			spare[row]--
			if spare[row] < 0 {
				result.Clause()
				return result
			} else if spare[row] == 0 {
				force(row)
			}
		}
	}
	for lits, least := range m.each() {
		start := len(result.lits)
		for _, lit := range lits {
			if truth(lit) == 0 {
				result.lits = append(result.lits, lit)
			} else if truth(lit) > 0 {
				least--
			}
		}
		if least > 0 {
			result.rows = append(result.rows, row{int32(len(result.lits)), int32(least)})
		} else {
			result.lits = result.lits[:start]
		}
	}
	return result
}
