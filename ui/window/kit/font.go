package kit

import (
	"bytes"
	"encoding/binary"
	"sync"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
)

// monospace is Fyne's, with a gap between its lines. Fyne rounds the baseline down
// and cuts each line off at its height, which without the gap takes the underscores.
var monospace = sync.OnceValue(func() fyne.Resource {
	const (
		// Where an OpenType file has these: after the tag in a table's record, and in the table hhea.
		offsetAt, lineGapAt = 4, 8
		// lineGap is an eighth of this font's em.
		lineGap = 256
	)
	font := bytes.Clone(theme.DefaultTextMonospaceFont().Content())
	_, record, _ := bytes.Cut(font, []byte("hhea"))
	table := font[binary.BigEndian.Uint32(record[offsetAt:]):]
	binary.BigEndian.PutUint16(table[lineGapAt:], lineGap)
	return fyne.NewStaticResource("monospace.ttf", font)
})

func (appTheme) Font(style fyne.TextStyle) fyne.Resource {
	if style.Monospace {
		return monospace()
	}
	return theme.DefaultTheme().Font(style)
}
