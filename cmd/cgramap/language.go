package main

import (
	"cgramap/frontend"
	"cgramap/internal/diag"
)

// language is a form in which the IR prints.
type language uint8

const (
	languageIR language = iota
	languageC
)

var languageNames = diag.Names[language]{"ir", "c"}

func (l language) MarshalText() ([]byte, error) { return []byte(languageNames.Of(l)), nil }

func (l *language) UnmarshalText(text []byte) error { return languageNames.Parse(l, "language", text) }

func (l language) print(k *frontend.Kernel) (string, error) {
	if l == languageC {
		return k.C()
	}
	return k.IR(), nil
}
