// This file obeys or refuses each attribute that changes what a program means.

package cfront

import (
	"regexp"
	"slices"
	"strings"

	"cgramap/frontend/internal/cfront/cpp"
	"cgramap/internal/diag"
)

// treatment is what becomes of an attribute.
type treatment uint8

const (
	unknownAttribute treatment = iota // gcc ignores it too
	hintAttribute                     // it bears on warnings, speed or the object file
	layoutAttribute                   // cc obeys it
	modeAttribute
	weakAttribute
	optimizeAttribute
	refusedAttribute // where the kernel needs the declaration
	fatalAttribute   // it changes what the kernel finds, although nothing refers to the declaration
)

var treatments = func() map[string]treatment {
	all := map[string]treatment{"mode": modeAttribute, "weak": weakAttribute, "optimize": optimizeAttribute, "constructor": fatalAttribute}
	for how, names := range map[treatment]string{
		layoutAttribute:  "aligned packed vector_size",
		refusedAttribute: "alias cleanup copy ext_vector_type hardbool ifunc ms_struct naked noinit scalar_storage_order transparent_union weakref",
		hintAttribute: `access alloc_align alloc_size always_inline artificial assume_aligned cold common const deprecated designated_init destructor error
			externally_visible fallthrough flatten format format_arg gcc_struct gnu_inline hot leaf malloc may_alias maybe_unused no_instrument_function no_sanitize
			no_sanitize_address no_sanitize_undefined no_stack_protector noclone nocommon nodiscard noinline noipa nonnull nonstring noreturn nothrow pure retain
			returns_nonnull returns_twice section sentinel simd target target_clones tls_model unused used visibility warn_unused_result warning`,
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = how
		}
	}
	return all
}()

// plainName takes the underscores off a word such as __packed__.
func plainName(word string) string { return strings.TrimSuffix(strings.TrimPrefix(word, "__"), "__") }

// hasAttribute answers __has_attribute.
func hasAttribute(name string) bool {
	return treatments[plainName(name[strings.LastIndexByte(name, ':')+1:])] != unknownAttribute
}

// attributes reads __attribute__((...)) or [[...]], and reports whether first starts one.
func (p *preparation) attributes(first cpp.Token) bool {
	isGNU, opening := first.Text == "__attribute__" || first.Text == "__attribute", "["
	if isGNU {
		opening = "( ("
	}
	start := len(opening)/2 + 1
	if !isGNU && first.Text != "[" || len(p.rest) < start || joined(p.rest[:start]) != opening {
		return false
	}
	end := operandEnd(p.rest, start)
	if end+1 >= len(p.rest) {
		p.rest = nil // so the file ends too early
		return false
	}
	list := p.rest[start:end]
	p.rest = p.rest[end+2:]
	var kept []string
	for len(list) > 0 {
		comma := operandEnd(list, 0, ",")
		attribute := list[:comma]
		if len(attribute) > 3 && attribute[1].Text == ":" { // gnu::packed
			attribute = attribute[3:]
		}
		if len(attribute) > 0 && p.attribute(attribute, isGNU) {
			kept = append(kept, layoutText(attribute))
		}
		list = list[min(comma+1, len(list)):]
	}
	if len(kept) > 0 {
		first.Text, first.Kind = "__attribute__(("+strings.Join(kept, ", ")+"))", layoutKind
		p.tokens = append(p.tokens, first)
	}
	return true
}

// layoutKind marks the one token that holds a list of attributes for cc. The preprocessor's own use of the kind has been taken out by then.
const layoutKind = cpp.Gap

func layoutText(attribute []cpp.Token) string {
	if len(attribute) == 1 && plainName(attribute[0].Text) == "aligned" {
		return "aligned(16)" // __BIGGEST_ALIGNMENT__
	}
	for i, t := range attribute {
		attribute[i].Text = respelled(t)
	}
	return joined(attribute)
}

// attribute carries one out, and reports whether cc must see it.
func (p *preparation) attribute(tokens []cpp.Token, isGNU bool) bool {
	at, name := tokens[0].Pos(), plainName(tokens[0].Text)
	how := treatments[name]
	if !isGNU && (how == layoutAttribute || how == modeAttribute) { // in [[ ]] they bind by other rules
		how = refusedAttribute
	}
	switch how {
	case layoutAttribute:
		return p.layout(at, name)
	case modeAttribute:
		p.modes = append(p.modes, modeUse{at, plainName(strings.Trim(joined(tokens[1:]), "( )")), len(p.tokens)})
	case weakAttribute:
		p.weakAt = append(p.weakAt, len(p.tokens))
	case optimizeAttribute:
		checkOptimize(at, joined(tokens[1:]))
	case refusedAttribute:
		p.refuse(unsupported(at, "the attribute "+name).WithHint("it would change what the declaration means, so it cannot be ignored; write that in plain C"))
		p.attributeWords[len(p.tokens)] = append(p.attributeWords[len(p.tokens)], identifier.FindAllString(joined(tokens[1:]), -1)...)
	case fatalAttribute:
		panic(unsupported(at, "the attribute "+name).WithHint("call the function from the kernel, and remove the attribute"))
	}
	return false
}

// layout reports whether cc must see an attribute of layout. It refuses one where cc would not bind it as gcc does.
func (p *preparation) layout(at diag.Pos, name string) bool {
	isOfType := p.tag.keyword != "" && !p.tag.isNamed || p.previous() == "}"
	switch {
	case name == "packed" && (p.packEnum() || !isOfType && !p.isInStruct()): // gcc ignores it on a variable or a typedef
		return false
	case p.previous() == "*" && (p.isInStruct() || p.text(p.statementStart(len(p.tokens))) == "typedef"):
		p.refuse(misplaced(at, name))
	}
	return true
}

func misplaced(at diag.Pos, attribute string) *diag.Error {
	return unsupported(at, "the attribute "+attribute+" in this place").WithHint("write it just before the ; of a declaration of one name")
}

// packEnum marks the enum that a packed attribute here belongs to, and reports whether there is one.
func (p *preparation) packEnum() bool {
	switch {
	case p.tag.keyword == "enum" && !p.tag.isNamed:
		p.tag.isPacked = true
	case p.previous() == "}" && p.closed.keyword == "enum":
		p.packedEnums[p.closed.at] = true
	default:
		return false
	}
	return true
}

var (
	optionPattern  = regexp.MustCompile(`\w[\w=-]*`)
	changesResults = regexp.MustCompile(`fast|math|fp-contract=on|precision|short-|pack-struct|trapv|no-signed-zeros|limited-range`)
)

// checkOptimize refuses the options of an optimize attribute or pragma with which gcc computes other values.
func checkOptimize(at diag.Pos, options string) {
	for _, option := range optionPattern.FindAllString(options, -1) {
		isOff := strings.HasPrefix(strings.TrimPrefix(option, "f"), "no-") && !strings.HasSuffix(option, "no-signed-zeros")
		if changesResults.MatchString(option) && !isOff {
			panic(unsupported(at, "optimize with "+option+", which changes results,").WithHint("remove that option; %s lets cgramap regroup floating-point operations", diag.FastMath))
		}
	}
}

// modeUse is a mode attribute, which stood before the token at.
type modeUse struct {
	pos  diag.Pos
	name string
	at   int
}

var (
	integerModes = map[string]string{"QI": "char", "byte": "char", "HI": "short", "SI": "int", "DI": "long", "word": "long", "pointer": "long", "TI": "__int128"}
	floatModes   = map[string]string{"SF": "float", "DF": "double", "XF": "long double"}
	typeWords    = []string{"char", "short", "int", "long", "signed", "unsigned", "float", "double"}
	otherWords   = []string{"typedef", "static", "extern", "register", "const", "volatile"}
)

// applyMode rewrites the type in a declaration of one plain name, if keywords spell it. It refuses any other use.
func (p *preparation) applyMode(use modeUse) {
	isWord := func(i int) bool { return i >= 0 && i < len(p.tokens) && p.tokens[i].Kind == cpp.Identifier }
	start, end := use.at, use.at
	for isWord(start - 1) {
		start--
	}
	for isWord(end) {
		end++
	}
	var keywords []int
	sign, modes, names := "signed ", integerModes, 0
	for i := start; i < end; i++ {
		switch word := p.text(i); {
		case slices.Contains(typeWords, word):
			keywords = append(keywords, i)
			switch word {
			case "unsigned":
				sign = "unsigned "
			case "float", "double":
				sign, modes = "", floatModes
			}
		case !slices.Contains(otherWords, word):
			names++
		}
	}
	isAlone := p.text(end) == ";" || p.text(end) == ")" || p.text(end) == "=" && p.text(operandEnd(p.tokens, end, ",", ";")) == ";"
	if modes[use.name] == "" || len(keywords) == 0 || names > 1 || !isAlone {
		cause := unsupported(use.pos, "this use of the attribute mode").WithHint("use a type of <stdint.h>")
		p.faults = append(p.faults, &fault{cause, use.at})
		return
	}
	for _, i := range keywords {
		p.tokens[i].Text = ""
	}
	p.tokens[keywords[0]].Text = sign + modes[use.name]
}
