package report

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cgramap"
	"cgramap/arch"
	"cgramap/archs"
)

// figureTexts returns the texts of a figure, which must be well-formed, grey, and made only of shapes and texts.
func figureTexts(t *testing.T, figure []byte) (texts []string) {
	t.Helper()
	for _, colour := range regexp.MustCompile(`(?:fill|stroke):#(..)(..)(..)`).FindAllStringSubmatch(string(figure), -1) {
		require.True(t, colour[1] == colour[2] && colour[2] == colour[3], colour[0])
	}
	require.NotContains(t, string(figure), "NaN")
	decoder := xml.NewDecoder(bytes.NewReader(figure))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return texts
		}
		require.NoError(t, err)
		switch token := token.(type) {
		case xml.StartElement:
			require.Contains(t, []string{"svg", "g", "path", "text"}, token.Name.Local)
		case xml.CharData:
			if text := strings.TrimSpace(string(token)); text != "" {
				texts = append(texts, text)
			}
		}
	}
}

func TestFiguresShowEveryUnitAndOperation(t *testing.T) {
	for _, name := range archs.Generic() {
		t.Run(name, func(t *testing.T) {
			s := pageCase{kernel: "editdist", arch: name}.show(t)
			m := s.program.Machine().Machine
			isUnit := regexp.MustCompile(`^u\d+$`).MatchString
			assert.Len(t, slices.DeleteFunc(figureTexts(t, MachineFigure(m)), func(text string) bool { return !isUnit(text) }), len(m.Units))

			figure, err := MappingFigure(s.program)
			require.NoError(t, err)
			texts := strings.Join(figureTexts(t, figure), "\n")
			for _, loop := range s.report.Loops {
				assert.Contains(t, texts, fmt.Sprintf("%s on %s: II %d", loop.Name, name, loop.II))
				for _, p := range loop.Placement {
					assert.Regexp(t, fmt.Sprintf(`(?m)^\d+: %s( \w+)? @%d$`, p.Opcode, p.Cycle), texts)
				}
			}
		})
	}
}

func TestLinksJoinTheirTilesAndCrossNoOther(t *testing.T) {
	const side = 40
	for _, name := range archs.Names() {
		m, err := cgramap.LoadMachine(name, "rows=4", "cols=5")
		require.NoError(t, err)
		pairs := append(linkedTiles(m.Machine), tilePair{arch.Tile{}, arch.Tile{Row: 3, Col: 4}}, tilePair{arch.Tile{Row: 2, Col: 1}, arch.Tile{}})
		plan := newFloorplan(pairs, wholeArray(m.Machine), side, side, 26)
		require.Len(t, plan.links, len(pairs))
		within := func(p spot, tile arch.Tile, margin float64) bool {
			c := plan.corner(tile)
			return p[0] >= c[0]-margin && p[0] <= c[0]+side+margin && p[1] >= c[1]-margin && p[1] <= c[1]+side+margin
		}
		for _, link := range plan.links {
			require.True(t, within(link.points[0], link.from, 2) && within(link.points[len(link.points)-1], link.to, 2), "%s %v", name, link)
			for i, b := range link.points[1:] {
				for a, share := link.points[i], 0.05; share < 1; share += 0.05 {
					p := spot{a[0] + share*(b[0]-a[0]), a[1] + share*(b[1]-a[1])}
					require.False(t, slices.ContainsFunc(plan.box.tiles(), func(tile arch.Tile) bool { return within(p, tile, 0) }), "%s %v", name, link)
				}
			}
		}
	}
}

func TestAMeshHasALinkEachWayBetweenNeighbours(t *testing.T) {
	for name, links := range map[string]int{"4x4": 48, "torus": 64, "diagonal": 84} {
		m, err := cgramap.LoadMachine(name)
		require.NoError(t, err)
		assert.Len(t, linkedTiles(m.Machine), links, name)
	}
}

func TestNamesStayTextInFigures(t *testing.T) {
	s := markupCase(t).show(t)
	figure, err := MappingFigure(s.program)
	require.NoError(t, err)
	assert.Contains(t, strings.Join(figureTexts(t, figure), " "), "load <b>&\uFFFD")
	assert.Contains(t, strings.Join(figureTexts(t, MachineFigure(s.program.Machine().Machine)), " "), "]]></text></svg><script>")
}
