package frontend

import "cgramap/frontend/data"

// Privilege is what a kernel does with one leaf field of a parameter or global, through all subscripts and calls.
type Privilege struct {
	Path   string `json:"path"` // such as p.core.pos.x
	Type   string `json:"type"`
	Global bool   `json:"global"`
	Read   bool   `json:"read"`
	Write  bool   `json:"write"`
	// Reduce is the one operator through which the field changes, if nothing else uses it: + * & | ^ min or max.
	Reduce string `json:"reduce,omitempty"`
}

// Privileges lists each leaf field once: the parameters in order, then the globals that the kernel uses.
func (k *Kernel) Privileges() ([]Privilege, error) {
	if err := k.checkComplete(); err != nil {
		return nil, err
	}
	privileges := []Privilege{}
	for _, leaf := range data.Interface(k.program) {
		if leaf.Role != data.Result {
			privileges = append(privileges, Privilege{
				Path: leaf.Name, Type: leaf.String(), Global: leaf.Role == data.Global,
				Read: leaf.Use.Read, Write: leaf.Use.Write, Reduce: string(leaf.Use.Reduce),
			})
		}
	}
	return privileges, nil
}
