// This file is the plumbing that writes Verilog's text.

package rtl

import (
	"fmt"
	"math/bits"
	"strings"
)

// module is a Verilog module that has no name yet, so that equal ones can share one.
type module struct {
	ports []string
	body  strings.Builder
}

// port declares a port. kind is input, output or output reg.
func (m *module) port(kind string, width int, name string) {
	m.ports = append(m.ports, kind+" "+span(width)+name)
}

func (m *module) line(format string, args ...any) {
	m.body.WriteString("  ")
	fmt.Fprintf(&m.body, format, args...)
	m.body.WriteByte('\n')
}

// section starts a paragraph with a comment.
func (m *module) section(format string, args ...any) {
	m.body.WriteByte('\n')
	m.line("// "+format, args...)
}

// wire declares a wire, which has the value of the expression unless that is empty.
func (m *module) wire(width int, name, expression string) {
	if expression != "" {
		expression = " = " + expression
	}
	m.line("wire %s%s%s;", span(width), name, expression)
}

// spare names, as lint asks, signals that may have no other reader.
func (m *module) spare(name string, signals []string) {
	if len(signals) > 0 {
		m.wire(1, name, "&{"+strings.Join(signals, ", ")+"}")
	}
}

func (m *module) instance(kind, name string, connections ...string) {
	const namesInALine = 6
	if len(connections) <= namesInALine {
		m.line("%s %s (%s);", kind, name, strings.Join(connections, ", "))
		return
	}
	m.line("%s %s (\n    %s\n  );", kind, name, strings.Join(connections, ",\n    "))
}

// text returns all that follows the module's name.
func (m *module) text() string {
	return " (\n  " + strings.Join(m.ports, ",\n  ") + "\n);\n" + m.body.String() + "endmodule\n"
}

func connect(port, signal string) string { return "." + port + "(" + signal + ")" }

// sameNames connects ports to the signals of their own names.
func sameNames(names ...string) []string {
	connections := make([]string, len(names))
	for i, name := range names {
		connections[i] = connect(name, name)
	}
	return connections
}

func span(width int) string {
	if width == 1 {
		return ""
	}
	return fmt.Sprintf("[%d:0] ", width-1)
}

func number(width, value int) string { return fmt.Sprintf("%d'd%d", width, value) }

// slice selects bits of a signal that has the given total of them.
func slice(name string, total, first, width int) string {
	switch width {
	case total:
		return name
	case 1:
		return fmt.Sprintf("%s[%d]", name, first)
	}
	return fmt.Sprintf("%s[%d:%d]", name, first+width-1, first)
}

// concatenate takes its parts from the lowest bits up.
func concatenate(parts []string) string {
	if len(parts) == 1 {
		return parts[0]
	}
	var text strings.Builder
	text.WriteByte('{')
	for i := len(parts) - 1; i > 0; i-- {
		text.WriteString(parts[i] + ", ")
	}
	return text.String() + parts[0] + "}"
}

// indexBits returns the width of an index into n things.
func indexBits(n int) int { return max(bits.Len(uint(n-1)), 1) }
