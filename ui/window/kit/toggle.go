package kit

import (
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// Toggle is an on/off switch. It asks for a change and moves only when it is
// set, so it never shows a state that the gateway refused.
type Toggle struct {
	widget.BaseWidget
	request     func(on bool)
	on, focused bool
}

var (
	_ fyne.Tappable      = (*Toggle)(nil)
	_ fyne.Focusable     = (*Toggle)(nil)
	_ desktop.Cursorable = (*Toggle)(nil)
)

// NewToggle returns a switch that is off.
func NewToggle(request func(on bool)) *Toggle {
	t := &Toggle{request: request}
	t.ExtendBaseWidget(t)
	return t
}

// On reports the state last set.
func (t *Toggle) On() bool { return t.on }

// Set moves the switch.
func (t *Toggle) Set(on bool) {
	if on != t.on {
		t.on = on
		t.Refresh()
	}
}

func (t *Toggle) Tapped(*fyne.PointEvent) { t.request(!t.on) }

func (t *Toggle) TypedRune(r rune) {
	if r == ' ' {
		t.request(!t.on)
	}
}

func (t *Toggle) TypedKey(key *fyne.KeyEvent) { PassKey(t, key) }

func (t *Toggle) FocusGained() {
	t.focused = true
	t.Refresh()
}

func (t *Toggle) FocusLost() {
	t.focused = false
	t.Refresh()
}

func (*Toggle) Cursor() desktop.Cursor { return desktop.PointerCursor }

func (t *Toggle) CreateRenderer() fyne.WidgetRenderer {
	r := &toggleRenderer{toggle: t}
	r.Refresh()
	return r
}

const (
	trackWidth, trackHeight = 32, 18
	knobInset, ringWidth    = 3, 3
)

type toggleRenderer struct {
	toggle            *Toggle
	ring, track, knob canvas.Rectangle
}

func (r *toggleRenderer) Objects() []fyne.CanvasObject {
	return []fyne.CanvasObject{&r.ring, &r.track, &r.knob}
}

func (*toggleRenderer) MinSize() fyne.Size {
	return fyne.NewSize(trackWidth+2*ringWidth, trackHeight+2*ringWidth)
}

func (r *toggleRenderer) Layout(size fyne.Size) {
	pill := func(shape *canvas.Rectangle, x, width, height float32) {
		shape.CornerRadius = height / 2
		shape.Move(fyne.NewPos(x, (size.Height-height)/2))
		shape.Resize(fyne.NewSize(width, height))
	}
	left := (size.Width - trackWidth) / 2
	pill(&r.ring, left-ringWidth, trackWidth+2*ringWidth, trackHeight+2*ringWidth)
	pill(&r.track, left, trackWidth, trackHeight)
	if r.toggle.on {
		left += trackWidth - trackHeight
	}
	pill(&r.knob, left+knobInset, trackHeight-2*knobInset, trackHeight-2*knobInset)
}

func (r *toggleRenderer) Refresh() {
	r.ring.FillColor, r.track.FillColor, r.knob.FillColor = color.Transparent, theme.Color(ColorTrack), color.White
	if r.toggle.focused {
		r.ring.FillColor = theme.Color(theme.ColorNameFocus)
	}
	if r.toggle.on {
		r.track.FillColor = theme.Color(theme.ColorNamePrimary)
	}
	r.Layout(r.toggle.Size())
	canvas.Refresh(r.toggle)
}

func (*toggleRenderer) Destroy() {}
