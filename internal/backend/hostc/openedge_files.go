// This file gives OpenEdgeCGRA's kernels in its designers' forms, and as a listing.
// The context memory holds only one kernel of full length, so each gets files of its own. Those of the first have no number.

package hostc

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"

	isa "cgramap/arch/openedge"
)

// ListingSuffix ends the name of the listing.
const ListingSuffix = "_cgra.lst"

func (c *openEdge) files() (files []File) {
	name, names := c.Host.Entry, c.BlockNames
	listing := fmt.Sprintf("%s: the kernels of %s.\n", Mark, name)
	for i, r := range c.Routines {
		suffix, blocks := "", min(len(r.Kernel.Blocks), len(names))
		if i > 0 {
			suffix = fmt.Sprint("_", i+1)
		}
		files = append(files, File{name + "_bitstream" + suffix + ".h", c.bitstream(i, suffix)}, File{"instructions" + suffix + ".csv", c.instructions(r.Kernel)})
		listing, names = listing+fmt.Sprintf("\nkernel %d\n%s", i, r.Kernel.Listing(c.Chip, names[:blocks]...)), names[blocks:]
	}
	return append(files, File{name + ListingSuffix, listing})
}

// bitstream returns the header with the two arrays for cgra_cmem_init. Kernels differ in their IDs, so that a column fetches each anew.
func (c *openEdge) bitstream(routine int, suffix string) string {
	id := isa.ID(1 + routine%int(isa.EmptyID-1))
	words, descriptors := make([]uint32, c.Rows*c.BankLines()), make([]uint32, isa.IDs)
	writes := c.Load(c.Routines[routine].Kernel.Words, id)
	for _, w := range writes[:len(writes)-1] {
		words[w.Offset/isa.WordBytes] = w.Word
	}
	descriptors[id] = writes[len(writes)-1].Word
	return fmt.Sprintf(`/* %s, for cgra_cmem_init. %s%s says what each column's pointers need. */
#ifndef %[4]s_KERNEL%[5]s
#define %[4]s_KERNEL%[5]s %d /* its id */

#include <stdint.h>
#ifdef __has_include
#if __has_include("cgra.h")
#include "cgra.h"
#endif
#endif

uint32_t cgra_cmem_bitstream%[5]s[%[7]d] = {
%s};

uint32_t cgra_kmem_bitstream%[5]s[%[9]d] = {
%s};

#endif
`, Mark, c.Host.Entry, ListingSuffix, strings.ToUpper(c.Host.Entry), suffix, id, len(words), hexadecimal(words), len(descriptors), hexadecimal(descriptors))
}

// instructions returns the table that the designers' simulator reads, and whether that says all that the words do.
func (c *openEdge) instructions(k *isa.Kernel) string {
	var rows [][]string
	for pc, words := range k.Words {
		rows = append(rows, []string{fmt.Sprint(pc)})
		for row := range slices.Chunk(words, c.Cols) {
			var cells []string
			for _, word := range row {
				cells = append(cells, isa.Decode(word).String())
			}
			rows = append(rows, cells)
		}
	}
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll(rows) // a Builder cannot fail
	return text.String()
}
