package interp

import (
	"encoding/binary"
	"math"

	"cgramap/frontend/ir"
	"cgramap/internal/diag"
	"cgramap/opgraph"
)

// jump says where control goes after a statement. Each label has two numbers of its own.
type jump int

const (
	proceed jump = iota
	returned
	firstLabel
)

type action func(*machine) jump

type function struct {
	body            action
	params, results []int // places in the frame
	vars            map[*ir.Var]int
	views           map[*ir.Array]int
}

type compiler struct {
	program   map[string]*ir.Func
	globals   []*ir.Array
	machine   *machine
	functions map[*ir.Func]*function

	current   *function
	labels    map[*ir.Label]jump
	pos       diag.Pos
	nesting   int // of blocks
	unchecked bool
	sites     map[ir.Stmt]ir.Site // of the innermost loop that is watched
}

func (c *compiler) function(f *ir.Func) *function {
	if compiled := c.functions[f]; compiled != nil {
		return compiled
	}
	compiled := &function{vars: map[*ir.Var]int{}, views: map[*ir.Array]int{}}
	c.functions[f] = compiled
	for i, v := range f.Vars() {
		compiled.vars[v] = i
	}
	for _, param := range f.Params {
		if param.Var != nil {
			compiled.params = append(compiled.params, compiled.vars[param.Var])
		} else {
			compiled.params = append(compiled.params, len(compiled.views))
			compiled.views[param.Array] = len(compiled.views)
		}
	}
	for _, result := range f.Results {
		compiled.results = append(compiled.results, compiled.vars[result])
	}
	inner := &compiler{program: c.program, globals: c.globals, machine: c.machine, functions: c.functions, current: compiled, labels: map[*ir.Label]jump{}}
	compiled.body = inner.block(f.Body)
	return compiled
}

func (c *compiler) jumps(label *ir.Label) (broken, continued jump) {
	if c.labels[label] == proceed {
		c.labels[label] = firstLabel + jump(2*len(c.labels))
	}
	return c.labels[label], c.labels[label] + 1
}

func (c *compiler) block(b ir.Block) action {
	c.nesting++
	defer func() { c.nesting-- }()
	actions := make([]action, len(b))
	for i, s := range b {
		c.pos = s.Position()
		actions[i] = c.sited(s, c.entered(s, c.statement(s)))
	}
	if len(actions) == 1 {
		return actions[0]
	}
	return func(m *machine) jump {
		m.otherSteps += int64(len(actions))
		for _, act := range actions {
			if to := act(m); to != proceed {
				return to
			}
		}
		return proceed
	}
}

func goTo(to jump) action { return func(*machine) jump { return to } }

func (c *compiler) statement(s ir.Stmt) action {
	switch s := s.(type) {
	case *ir.Assign:
		place, value := c.current.vars[s.Var], c.expr(s.Value)
		return func(m *machine) jump { m.vars[place] = value(m); return proceed }
	case *ir.Store:
		element, value := c.watched(s.Access, true), c.expr(s.Value)
		if s.Array.Scalar.Size() == 8 { // as for a load, this saves a call
			return func(m *machine) jump {
				m.Stores++
				elements, i := element(m)
				binary.LittleEndian.PutUint64(elements.Bytes[8*i:8*i+8], uint64(value(m)))
				return proceed
			}
		}
		return func(m *machine) jump {
			m.Stores++
			elements, i := element(m)
			elements.Set(i, value(m))
			return proceed
		}
	case *ir.If:
		cond, then, otherwise := c.tallied(s, c.expr(s.Cond)), c.block(s.Then), c.otherwise(s)
		return func(m *machine) jump {
			m.Operations++
			if cond(m) != 0 {
				return then(m)
			}
			return otherwise(m)
		}
	case *ir.Loop:
		if len(s.Promises) > 0 && c.machine.options.ChecksPromises {
			return c.watchedLoop(s)
		}
		return c.loop(s, c.expr(s.Cond))
	case *ir.Scope:
		broken, _ := c.jumps(s.Label)
		body := c.block(s.Body)
		return func(m *machine) jump { return absorb(body(m), broken) }
	case *ir.Break:
		broken, _ := c.jumps(s.Label)
		return goTo(broken)
	case *ir.Continue:
		_, continued := c.jumps(s.Label)
		return goTo(continued)
	case *ir.Return:
		return goTo(returned)
	case *ir.Trap:
		return func(*machine) jump {
			if s.IsOverflow {
				panic(abort{&Fault{Diagnostic: diag.Errorf(s.Pos, "%s; allow more with %s", s.Message, diag.StackDepth), Kind: StackOverflow}})
			}
			panic(abort{&Fault{Diagnostic: diag.Errorf(s.Pos, "%s", s.Message), Kind: Trapped}})
		}
	case *ir.Call:
		return c.call(s)
	case *ir.Unchecked:
		defer func(before bool) { c.unchecked = before }(c.unchecked)
		c.unchecked = true
		return c.block(s.Body)
	case *ir.Launch:
		return c.launch(s)
	case *ir.Transfer:
		return c.transfer(s)
	case *ir.Place:
		return c.placeArray(s)
	case *ir.Move:
		return c.move(s)
	case *ir.Await:
		return c.await(s)
	case *ir.Guard:
		return c.guard(s)
	}
	return goTo(proceed)
}

func absorb(to, own jump) jump {
	if to == own {
		return proceed
	}
	return to
}

func (c *compiler) loop(s *ir.Loop, cond evaluator) action {
	broken, continued := c.jumps(s.Label)
	body, next := c.block(s.Body), c.block(s.Next)
	cond = c.tallied(s, cond)
	return func(m *machine) jump {
		for {
			m.otherSteps += 2
			m.Operations++
			if m.Operations >= m.nextPoll {
				m.poll(s.Pos, s.Cond)
			}
			if cond(m) == 0 {
				return proceed
			}
			to := absorb(body(m), continued)
			if to == proceed {
				to = next(m)
			}
			if to != proceed {
				return absorb(to, broken)
			}
		}
	}
}

func (c *compiler) call(s *ir.Call) action {
	definition := c.program[s.Callee]
	if definition == nil {
		panic(abort{diag.Errorf(s.Pos, "the function %s is not defined", s.Callee)})
	}
	callee, caller := c.function(definition), c.current
	values, arrays := make([]evaluator, len(s.Args)), make([]func(*machine) view, len(s.Args))
	for i, arg := range s.Args {
		values[i] = c.expr(arg.Value)
		if arg.Array != nil {
			arrays[i] = c.view(arg.Array)
		}
	}
	// Each block around the call holds frames on Go's stack, which must not overflow.
	steps, bytes := int64(4+len(s.Args)+len(callee.vars)/8), 300+150*c.nesting+8*len(callee.vars)+16*len(callee.views)
	return func(m *machine) jump {
		m.Calls, m.otherSteps = m.Calls+1, m.otherSteps+steps
		m.Operations++
		if m.Operations >= m.nextPoll {
			m.poll(s.Pos, ir.Int(1))
		}
		m.depth, m.stackBytes = m.depth+1, m.stackBytes+bytes
		if m.depth > mostCalls || m.stackBytes > mostStackBytes {
			cause := diag.Errorf(s.Pos, "calls are nested more than %d deep", m.depth-1).WithHint("check that the recursion ends")
			panic(abort{&Fault{Diagnostic: cause, Kind: TooLong}})
		}
		vars, views := m.push(callee)
		for i, place := range callee.params {
			if arrays[i] == nil {
				vars[place] = values[i](m)
			} else {
				views[place] = arrays[i](m)
				views[place].origin += int64(values[i](m))
			}
		}
		callerVars, callerViews := m.vars, m.views
		m.vars, m.views = vars, views
		callee.body(m)
		m.vars, m.views = callerVars, callerViews
		m.depth, m.stackBytes = m.depth-1, m.stackBytes-bytes
		for i, result := range s.Results {
			m.vars[caller.vars[result]] = vars[callee.results[i]]
		}
		m.pop(callee)
		return proceed
	}
}

func (c *compiler) launch(s *ir.Launch) action {
	if c.machine.options.Launcher == nil {
		panic(abort{diag.Errorf(s.Pos, "a host program cannot run without an array to launch its loops on")})
	}
	trips, places := c.expr(ir.Convert(s.Trips, opgraph.IntType(s.Trips.Type().Bits(), false))), c.current.vars
	values := make([]evaluator, len(s.LiveIns))
	for i, in := range s.LiveIns {
		values[i] = c.expr(in.Value)
	}
	return func(m *machine) jump {
		m.stopIfCancelled()
		launch := opgraph.Launch{Memory: m.device, Trips: int(min(trips(m), math.MaxInt32)), LiveIns: make(map[string]opgraph.Word, len(values))}
		for i, in := range s.LiveIns {
			launch.LiveIns[in.Name] = values[i](m)
		}
		m.dma.isAwaitedByArray = false
		outcome, err := m.options.Launcher(s.Loop, launch)
		abortIf(err)
		if outcome.Trips >= math.MaxInt32 {
			panic(abort{diag.Errorf(s.Pos, "this loop reaches %d iterations, which is the most that one launch counts", math.MaxInt32).WithHint("make two loops of it, one inside the other")})
		}
		for _, out := range s.Outputs {
			if word, delivered := outcome.Outputs[out.Name]; delivered {
				m.vars[places[out.Var]] = out.Var.Scalar.Wrap(word)
			}
		}
		return proceed
	}
}
