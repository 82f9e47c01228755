// This file reads the members of unions and bit-fields. Unlike fields, they may differ among the structs of an array, and bits that none gives are 0.

package data

import (
	"math"
	"slices"
	"strings"

	"cgramap/frontend/ir"
	"cgramap/frontend/ir/fieldpath"
	"cgramap/internal/diag"
)

// readStorage is storage of which the file gives some member.
type readStorage struct {
	*storage
	isGiven []byte // a mask over the bytes
}

// grow adds zeros up to a number of instances.
func (s *readStorage) grow(instances int) {
	more := make([]byte, instances*s.size/8-len(s.bytes))
	s.bytes, s.isGiven = append(s.bytes, more...), append(s.isGiven, more...)
}

// overlaidKey is a key of a struct that names a member in some storage.
type overlaidKey struct {
	*readStorage
	inside ir.Overlays
	last   int // the number of the last object that had it
}

// overlaid reads the value of a key in m, and reports true, if the key names a member that lies in some storage.
func (r *jsonReader) overlaid(m *member, key string) (bool, error) {
	known := m.overlaid[key]
	if known == nil {
		s, inside := r.storageAt(m.path.Join(key).String())
		if s == nil || s.holder != m.path.String() || strings.Contains(key, ".") {
			return false, nil
		}
		at := slices.IndexFunc(m.storages, func(other *readStorage) bool { return other.first == s.first })
		if at < 0 {
			at, m.storages = len(m.storages), append(m.storages, &readStorage{storage: s})
		}
		if m.overlaid == nil {
			m.overlaid = map[string]*overlaidKey{}
		}
		known = &overlaidKey{readStorage: m.storages[at], inside: inside}
		m.overlaid[key] = known
	}
	if m.objects > ir.MaxElements/(known.size/64+1) {
		return true, diag.Errorf(r.pos(), "the data has more than the limit of %d elements", ir.MaxElements)
	}
	known.grow(m.objects)
	isRepeated := known.last == m.objects
	known.last = m.objects
	return true, r.overlayMember(known.readStorage, known.inside, m.path.Join(key), 0, m.objects-1, isRepeated)
}

// overlayMember reads the value of the key that ends a path, in which some overlays lie. The index counts over their dimensions before dim.
func (r *jsonReader) overlayMember(s *readStorage, list ir.Overlays, path fieldpath.Path, dim, index int, isRepeated bool) error {
	m := &member{path: path, leaf: s.leafFor(list[0])}
	r.trail = append(r.trail, step{member: m})
	if isRepeated {
		return r.errorf(m, " is given twice").WithHint("keep one of the two")
	}
	err := r.overlayValue(s, list, m, r.token(), dim, index)
	r.trail = r.trail[:len(r.trail)-1]
	return err
}

func (r *jsonReader) overlayValue(s *readStorage, list ir.Overlays, m *member, first string, dim, index int) error {
	switch dims := m.leaf.Dims[s.outer:]; {
	case dim < len(dims) && dims[dim].Fields == len(m.path)-1:
		length, items := list[0].Extents()[dim], 0
		if first != "[" {
			return r.errorf(m, " should be a list")
		}
		for token := r.token(); token != "]"; token = r.token() {
			if items == length {
				return r.errorf(m, " has more than %s", diag.Count(length, "element"))
			}
			r.trail = append(r.trail, step{index: items})
			if err := r.overlayValue(s, list, m, token, dim+1, index*length+items); err != nil {
				return err
			}
			r.trail, items = r.trail[:len(r.trail)-1], items+1
		}
		return nil
	case m.leaf.Name == m.path.String():
		return r.overlayNumber(s, list[0], m, first, index)
	case first != "{":
		return r.errorf(m, " should be an object")
	}
	var keys []string
	for token := r.token(); token != "}"; token = r.token() {
		key := unquoted(token)
		path := m.path.Join(key)
		inside := within(list, s.holder, path.String())
		if len(inside) == 0 || strings.Contains(key, ".") {
			return r.unknown(r.pos(), path.String())
		}
		if err := r.overlayMember(s, inside, path, dim, index, slices.Contains(keys, key)); err != nil {
			return err
		}
		keys = append(keys, key)
	}
	return nil
}

// overlayNumber takes a value that agrees with the members before it. A NaN gives way to any other member, since its text lacks its payload.
func (r *jsonReader) overlayNumber(s *readStorage, o ir.Overlay, m *member, token string, element int) error {
	if token == "{" || token == "[" || token == "null" {
		return r.errorf(m, " should be a number")
	}
	word, err := parseOverlay(o, unquoted(token))
	if err != nil {
		return r.errorf(m, ": %v", err)
	}
	at := s.places(o)(element)
	given := getBits(s.isGiven, at, o.Width())
	switch {
	case o.Scalar.IsFloat() && math.IsNaN(o.Scalar.Float(word)):
		setBits(s.bytes, at, maskOf(o)&^given, word)
	case (getBits(s.bytes, at, o.Width())^word)&given != 0:
		return r.errorf(m, " differs from another member of its union").WithHint("keep only one of them")
	default:
		setBits(s.bytes, at, maskOf(o), word)
		setBits(s.isGiven, at, maskOf(o), maskOf(o))
	}
	return nil
}
