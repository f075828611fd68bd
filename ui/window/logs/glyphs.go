package logs

import (
	"image"
	"image/color"
	"image/draw"
	"sync"

	"fyne.io/fyne/v2/theme"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// Fyne keeps a texture of every text that it draws for a minute, which under a
// flood comes to hundreds of megabytes. So the view paints its rows into one
// image, a cell at a time, from glyphs that it keeps itself.

const fontSize = 12

var monospace = sync.OnceValue(func() *sfnt.Font {
	parsed, err := opentype.Parse(theme.DefaultTextMonospaceFont().Content())
	if err != nil {
		panic("the font that Fyne bundles does not parse: " + err.Error())
	}
	return parsed
})

// hasGlyph is false for what only Fyne's fallback fonts can draw, such as Chinese and emoji.
func hasGlyph(r rune) bool {
	if r <= '~' {
		return true
	}
	index, err := monospace().GlyphIndex(nil, r)
	return err == nil && index != 0
}

// glyphs are the font at one scale. It has some thousands, which bounds masks.
type glyphs struct {
	scale float32
	face  font.Face
	// advance is a whole number of pixels, so that every cell is as sharp as the first.
	advance int
	masks   map[rune]*image.Alpha
}

func newGlyphs(scale float32) *glyphs {
	face, _ := opentype.NewFace(monospace(), &opentype.FaceOptions{Size: float64(fontSize * scale), DPI: 72}) // It has no way to fail.
	advance, _ := face.GlyphAdvance('0')
	return &glyphs{scale: scale, face: face, advance: max(1, advance.Round()), masks: map[rune]*image.Alpha{}}
}

// draw sets text from a point on its baseline.
func (g *glyphs) draw(sheet *image.RGBA, text string, at image.Point, ink color.Color) {
	source := image.NewUniform(ink)
	for _, r := range text {
		if r > ' ' && hasGlyph(r) {
			mask, origin := g.mask(r), at
			if cells(r) == 0 {
				origin.X -= g.advance
			}
			draw.DrawMask(sheet, mask.Rect.Add(origin), source, image.Point{}, mask, mask.Rect.Min, draw.Over)
		}
		at.X += cells(r) * g.advance
	}
}

func (g *glyphs) mask(r rune) *image.Alpha {
	if g.masks[r] == nil {
		bounds, shape, from, _, ok := g.face.Glyph(fixed.Point26_6{}, r)
		g.masks[r] = image.NewAlpha(bounds)
		if ok {
			draw.Draw(g.masks[r], bounds, shape, from, draw.Src)
		}
	}
	return g.masks[r]
}
