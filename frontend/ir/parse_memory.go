// This file reads the text form of guards, ranges, the places of fields and the pointers that main passes.

package ir

func (p *parser) deviceCopy(a *Array) *Array {
	if a.Host != nil {
		p.fail("%s is on the device already", a.Name)
	}
	if p.copies[a] == nil {
		p.copies[a] = DeviceCopy(a)
	}
	return p.copies[a]
}

// inBank reads what may follow a copy's declaration, as in device x bank (3 of 4).
func (p *parser) inBank(a *Array) *Array {
	const mostBanks = 1 << 16
	if p.peek(1) == "(" && p.accept("bank") {
		p.expect("(")
		a.Bank = p.integer()
		p.expect("of")
		if a.Banks = p.integer(); a.Bank < 0 || a.Bank >= a.Banks || a.Banks > mostBanks {
			p.fail("a bank is from 0 to one less than their number, which is at most %d", mostBanks)
		}
		p.expect(")")
	}
	return a
}

// members reads what follows a type, as in p[?].pos.x i32 at (8 of 24, 0 of 12).
func (p *parser) members() (members []Member) {
	if p.peek(1) == "(" && p.accept("at") {
		p.list("(", ")", func() {
			offset := p.integer()
			p.expect("of")
			members = append(members, Member{offset, p.integer()})
		})
	}
	return members
}

func (p *parser) offset() int {
	p.expect("[")
	offset := p.integer()
	if offset < 0 || offset > MaxElements {
		p.fail("an offset is from 0 to %d", MaxElements)
	}
	p.expect("]")
	return offset
}

func (p *parser) passed(a *Array) *Passed {
	switch {
	case !p.accept("passed"):
		return nil
	case p.accept("&"):
		return &Passed{Target: p.name(), Offset: p.offset()}
	}
	return &Passed{Elements: p.integer(), Init: p.initialValues(a.Scalar)}
}

func (p *parser) bounds() (r Range) {
	if p.accept("(") {
		r.First = p.expr()
		p.expect(",")
		r.End = p.expr()
		p.expect(")")
	}
	return r
}

func (p *parser) guard() *Guard {
	g := &Guard{}
	p.list("(", ")", func() {
		span := Span{Copied: p.accept("copied"), Rewrites: p.accept("whole"), Writes: p.accept("writes")}
		if !span.Writes {
			p.expect("reads")
		}
		span.Array, span.Range = p.arrayNamed(), p.bounds()
		g.Spans = append(g.Spans, span)
	})
	p.list("(", ")", func() {
		a := p.arrayNamed()
		p.expect("=")
		p.expect("&")
		g.Aliases = append(g.Aliases, Alias{a, p.arrayNamed(), p.offset()})
	})
	if p.accept("needs") {
		p.list("(", ")", func() {
			condition := p.expr()
			p.expect("else")
			g.Needs = append(g.Needs, Need{condition, p.quoted()})
		})
	}
	g.At, g.Body = p.at(), p.block()
	return g
}
