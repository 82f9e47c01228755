package solver

// fingerprintBits is the number of variables, at the end of a model of clauses, that spell its fingerprint.
const fingerprintBits = 32

// clauses returns an equivalent model that has only clauses. Its first variables are m's.
func (m *Model) clauses() *Model {
	c := &Model{Vars: m.Vars, lits: make([]Lit, 0, 2*len(m.lits))}
	for lits, least := range m.each() {
		if least == 1 {
			c.Clause(lits...)
		} else {
			c.allowFalse(len(lits)-least, lits)
		}
	}
	fingerprint := m.fingerprint()
	for bit := range fingerprintBits {
		if v := c.Var(); fingerprint>>bit&1 == 1 {
			c.Clause(v)
		} else {
			c.Clause(-v)
		}
	}
	return c
}

// allowFalse lets at most so many literals be false: by pairs where they are few,
// and otherwise by a running count in unary (Sinz's sequential counter).
func (m *Model) allowFalse(most int, lits []Lit) {
	const fewForPairs = 5
	if most == 0 || most == 1 && len(lits) <= fewForPairs {
		for i, lit := range lits {
			if most == 0 {
				m.Clause(lit)
				continue
			}
			for _, other := range lits[:i] {
				m.Clause(lit, other)
			}
		}
		return
	}
	var before []Lit // before[k] is true if more than k of the literals so far are false
	for i, lit := range lits {
		if len(before) == most {
			m.Clause(lit, -before[most-1])
		}
		if i == len(lits)-1 {
			return
		}
		after := make([]Lit, min(i+1, most))
		for k := range after {
			after[k] = m.Var()
			if k == 0 {
				m.Clause(lit, after[k])
			} else {
				m.Clause(lit, -before[k-1], after[k])
			}
			if k < len(before) {
				m.Clause(-before[k], after[k])
			}
		}
		before = after
	}
}
