package ir

import "strings"

// StoragePrefix starts the name of a field that C does not have: the integers that hold a union or a run of bit-fields.
// The rest of the name is that of the first member in them.
const StoragePrefix = "bits_of_"

// IsStorageName reports whether a field's name has [StoragePrefix].
func IsStorageName(field string) bool { return strings.HasPrefix(field, StoragePrefix) }
