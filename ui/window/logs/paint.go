package logs

import (
	"image"
	"image/draw"
	"math"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/theme"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

// baseline is how far below a row's top its letters stand.
const baseline = 13

// run is text in one colour, from a column of a row on.
type run struct {
	column int
	text   string
	ink    fyne.ThemeColorName
}

func (v *view) runs(r row) []run {
	runs := []run{{v.gutter(), r.text(), theme.ColorNameForeground}}
	if r.line.Source == ourSource {
		runs[0].ink = kit.ColorMuted
	}
	if r.start > 0 {
		return runs
	}
	server := api.PrintableLine(r.line.Server)
	if columnsOf(server) > serverColumns-2 {
		server = server[:offsetAt(server, serverColumns-3)] + "…"
	}
	return append(runs, run{0, r.line.Time.Local().Format(time.TimeOnly), kit.ColorMuted}, run{stampColumns, server, theme.ColorNameHyperlink})
}

// redraw keeps the picture over the part of the sheet that is in sight.
func (v *view) redraw() {
	v.picture.Move(v.scroll.Offset)
	// At a fraction of a pixel the picture would be stretched.
	whole := func(units float32) float32 { return float32(int(units*v.glyphs.scale)) / v.glyphs.scale }
	v.picture.Resize(fyne.NewSize(whole(v.scroll.Size().Width), whole(v.scroll.Size().Height)))
	v.picture.Refresh()

	used := 1
	first, rows := v.inSight()
	for i, r := range rows {
		for _, part := range v.runs(r) {
			for _, c := range part.text {
				if cells(c) > 0 && !hasGlyph(c) {
					v.placeCharacter(used, c, part.ink, fyne.NewPos(padding+float32(part.column)*v.columnWidth(), float32(first+i)*rowHeight))
					used++
				}
				part.column += cells(c)
			}
		}
	}
	v.sheet.Objects = v.sheet.Objects[:used]
}

func (v *view) placeCharacter(index int, c rune, ink fyne.ThemeColorName, at fyne.Position) {
	if index == len(v.sheet.Objects) {
		v.sheet.Objects = append(v.sheet.Objects, &canvas.Text{TextSize: fontSize})
	}
	text := v.sheet.Objects[index].(*canvas.Text)
	text.Text, text.Color = string(c), theme.Color(ink)
	text.Move(at)
	text.Resize(fyne.NewSize(text.MinSize().Width, rowHeight))
}

func (v *view) paint(width, height int) image.Image {
	if bounds := image.Rect(0, 0, width, height); v.pixels == nil || v.pixels.Rect != bounds {
		v.pixels = image.NewRGBA(bounds)
	}
	fill := func(area image.Rectangle, name fyne.ThemeColorName) {
		draw.Draw(v.pixels, area, image.NewUniform(theme.Color(name)), image.Point{}, draw.Over)
	}
	fill(v.pixels.Rect, kit.ColorSurface)
	inPixels := func(units float32) int { return int(math.Round(float64(units * v.glyphs.scale))) }
	x := func(column int) int { return inPixels(padding) + column*v.glyphs.advance }
	first, rows := v.inSight()
	for i, r := range rows {
		top := float32(first+i)*rowHeight - v.scroll.Offset.Y
		if from, to := v.selectedIn(first + i); from < to {
			left, right := v.gutter()+columnsOf(r.text()[:from]), v.gutter()+columnsOf(r.text()[:to])
			fill(image.Rect(x(left), inPixels(top), x(right), inPixels(top+rowHeight)), theme.ColorNameFocus)
		}
		for _, part := range v.runs(r) {
			v.glyphs.draw(v.pixels, part.text, image.Pt(x(part.column), inPixels(top+baseline)), theme.Color(part.ink))
		}
	}
	return v.pixels
}
