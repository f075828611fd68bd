package kit

import (
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// Switch is an on/off switch for the pointer alone, as in the rows of a List that
// has OnSpace. It asks for a change and moves only when it is set, so it never
// shows a state that the gateway refused.
type Switch struct {
	widget.BaseWidget
	request     func(on bool)
	on, focused bool
}

// NewSwitch returns a switch that is off.
func NewSwitch(request func(on bool)) *Switch {
	s := &Switch{request: request}
	s.ExtendBaseWidget(s)
	return s
}

// On reports the state last set.
func (s *Switch) On() bool { return s.on }

// Set moves the switch.
func (s *Switch) Set(on bool) {
	if on != s.on {
		s.on = on
		s.Refresh()
	}
}

// Tapped implements fyne.Tappable.
func (s *Switch) Tapped(*fyne.PointEvent) { s.request(!s.on) }

// Cursor implements desktop.Cursorable.
func (*Switch) Cursor() desktop.Cursor { return desktop.PointerCursor }

// CreateRenderer implements fyne.Widget.
func (s *Switch) CreateRenderer() fyne.WidgetRenderer {
	r := &toggleRenderer{toggle: s}
	r.Refresh()
	return r
}

// Toggle is a Switch that Tab stops at, and that Space moves.
type Toggle struct{ Switch }

// NewToggle returns a toggle that is off.
func NewToggle(request func(on bool)) *Toggle {
	t := &Toggle{}
	t.request = request
	t.ExtendBaseWidget(t)
	return t
}

// TypedRune implements fyne.Focusable.
func (t *Toggle) TypedRune(r rune) {
	if r == ' ' {
		t.Tapped(nil)
	}
}

// TypedKey implements fyne.Focusable.
func (t *Toggle) TypedKey(key *fyne.KeyEvent) { PassKey(t, key) }

// FocusGained implements fyne.Focusable.
func (t *Toggle) FocusGained() {
	t.focused = true
	t.Refresh()
	followFocus(t)
}

// FocusLost implements fyne.Focusable.
func (t *Toggle) FocusLost() {
	t.focused = false
	t.Refresh()
}

const (
	trackWidth, trackHeight = 32, 18
	knobInset, ringWidth    = 3, 3
)

type toggleRenderer struct {
	toggle            *Switch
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
	r.ring.Refresh()
	r.track.Refresh()
}

func (*toggleRenderer) Destroy() {}
