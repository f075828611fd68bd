package logs

import (
	"image"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"patchbay/ui/window/kit"
)

const (
	rowHeight = 18
	padding   = 12
	// The columns before the text, each with the space after it.
	stampColumns, serverColumns = 10, 16
	leastColumns                = 20
)

// view shows a log, and stays at its end unless the person scrolls away. It
// draws only the rows in sight, so its cost does not grow with the log.
type view struct {
	widget.BaseWidget
	text      text
	following bool
	focused   bool
	// anchor is where the selection began, and cursor where it ends.
	anchor, cursor spot

	scroll *container.Scroll
	// sheet is as tall as the log. It holds picture, and then the characters that picture cannot draw.
	sheet   *fyne.Container
	picture *canvas.Raster
	ring    *kit.Panel
	drags   *dragArea
	glyphs  *glyphs
	pixels  *image.RGBA
}

func newView() *view {
	v := &view{following: true, text: text{columns: leastColumns}, glyphs: newGlyphs(1), ring: kit.NewPanel("", kit.Gap)}
	v.text.clear()
	v.drags = &dragArea{view: v}
	v.drags.ExtendBaseWidget(v.drags)
	v.picture = canvas.NewRaster(v.paint)
	v.picture.ScaleMode = canvas.ImageScalePixels
	v.sheet = container.New(sheetLayout{v}, v.picture)
	v.scroll = container.NewVScroll(v.sheet)
	v.scroll.OnScrolled = func(offset fyne.Position) {
		v.following = offset.Y > v.endOffset()-rowHeight/2
		v.redraw()
	}
	v.ExtendBaseWidget(v)
	return v
}

func (v *view) add(next batch) {
	if next.fresh {
		v.text.clear()
		v.restart()
	}
	// What the person reads, and has selected, stays put while older rows leave.
	dropped := v.text.add(next.lines)
	v.scroll.Offset.Y -= float32(dropped) * rowHeight
	v.anchor, v.cursor = v.anchor.up(dropped), v.cursor.up(dropped)
	v.Refresh()
}

func (v *view) setFilter(query string) {
	v.text.filter = strings.ToLower(strings.TrimSpace(query))
	v.text.rewrap()
	v.restart()
	v.Refresh()
}

func (v *view) restart() { v.following, v.anchor, v.cursor = true, spot{}, spot{} }

func (v *view) sheetHeight() float32 { return float32(len(v.text.rows)) * rowHeight }

func (v *view) endOffset() float32 { return max(0, v.sheetHeight()-v.scroll.Size().Height) }

func (v *view) columnWidth() float32 { return float32(v.glyphs.advance) / v.glyphs.scale }

// gutter is the number of columns before the text.
func (v *view) gutter() int {
	if len(v.text.lines) > 0 && v.text.lines[0].Server != "" {
		return stampColumns + serverColumns
	}
	return stampColumns
}

// arrange fits the rows to the size. Resizing may move the scroller, which is
// not the person scrolling away.
func (v *view) arrange(size fyne.Size) {
	following, offset := v.following, v.scroll.Offset.Y
	if scale := pixelScale(v); scale != v.glyphs.scale {
		v.glyphs = newGlyphs(scale)
	}
	if columns := max(leastColumns, int((size.Width-2*padding)/v.columnWidth())-v.gutter()); columns != v.text.columns {
		share := offset / max(1, v.sheetHeight())
		v.text.columns, v.anchor, v.cursor = columns, spot{}, spot{}
		v.text.rewrap()
		offset = share * v.sheetHeight()
	}
	v.ring.Resize(size)
	v.drags.Resize(size.SubtractWidthHeight(padding, 0))
	v.scroll.Move(fyne.NewPos(0, kit.Gap))
	v.scroll.Resize(size.SubtractWidthHeight(0, 2*kit.Gap).Max(fyne.Size{}))
	v.sheet.Resize(fyne.NewSize(size.Width, max(v.sheetHeight(), v.scroll.Size().Height)))
	if following {
		offset = v.endOffset()
	}
	v.scrollTo(offset)
	v.following = following
}

// pixelScale is how many of the screen's pixels there are to one of Fyne's units.
func pixelScale(object fyne.CanvasObject) float32 {
	const span = 1000
	surface := fyne.CurrentApp().Driver().CanvasForObject(object)
	if surface == nil {
		return 1
	}
	pixels, _ := surface.PixelCoordinateForPosition(fyne.NewPos(span, 0))
	return float32(max(1, pixels)) / span
}

func (v *view) scrollTo(offset float32) {
	v.scroll.Offset.Y = min(max(0, offset), v.endOffset())
	v.scroll.Refresh()
	v.scroll.OnScrolled(v.scroll.Offset)
}

// inSight returns the rows that show, and the index of the first.
func (v *view) inSight() (first int, rows []row) {
	first = min(int(max(0, v.scroll.Offset.Y)/rowHeight), len(v.text.rows))
	return first, v.text.rows[first:min(first+int(v.scroll.Size().Height/rowHeight)+2, len(v.text.rows))]
}

// VisibleText returns the rows in sight, for those who cannot look at the picture.
func (v *view) VisibleText() []string {
	_, rows := v.inSight()
	texts := make([]string, len(rows))
	for i, r := range rows {
		texts[i] = r.text()
	}
	return texts
}

// sheetLayout tells the scroller how tall the whole log is. redraw does the placing.
type sheetLayout struct{ view *view }

func (l sheetLayout) MinSize([]fyne.CanvasObject) fyne.Size {
	return fyne.NewSize(0, l.view.sheetHeight())
}

func (sheetLayout) Layout([]fyne.CanvasObject, fyne.Size) {}

func (v *view) CreateRenderer() fyne.WidgetRenderer { return renderer{v} }

type renderer struct{ view *view }

func (r renderer) Objects() []fyne.CanvasObject {
	return []fyne.CanvasObject{r.view.ring, r.view.scroll, r.view.drags}
}

func (r renderer) Layout(size fyne.Size) { r.view.arrange(size) }

func (r renderer) Refresh() {
	var ring fyne.ThemeColorName
	if r.view.focused {
		ring = theme.ColorNamePrimary
	}
	r.view.ring.SetColors("", ring)
	r.view.arrange(r.view.Size())
}

func (renderer) MinSize() fyne.Size { return fyne.Size{} }

func (renderer) Destroy() {}
