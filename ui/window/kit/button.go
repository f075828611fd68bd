package kit

import (
	"context"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// Button is Fyne's, which also takes Enter, passes other keys on, and can show Progress.
type Button struct {
	widget.Button
	// OnRefused, if set, is told of each press while the button is disabled.
	OnRefused   func()
	busy        bool
	restingIcon fyne.Resource
	ring        *Panel
}

// NewButton returns a button. The icon may be nil.
func NewButton(text string, icon fyne.Resource, pressed func()) *Button {
	b := &Button{ring: NewPanel("", theme.Size(theme.SizeNameInputRadius)+ringWidth)}
	b.Text, b.Icon, b.OnTapped = text, icon, pressed
	b.ExtendBaseWidget(b)
	return b
}

// Primary marks the one button that a page expects to be pressed.
func (b *Button) Primary() *Button { b.Importance = widget.HighImportance; return b }

// Quiet takes the button's ground away.
func (b *Button) Quiet() *Button { b.Importance = widget.LowImportance; return b }

// Danger marks a button that destroys something.
func (b *Button) Danger() *Button { b.Importance = widget.DangerImportance; return b }

// SetBusy has the button ignore presses and show that it works. It keeps the focus.
func (b *Button) SetBusy(busy bool) {
	switch {
	case busy == b.busy:
	case busy:
		b.restingIcon = b.Icon
		b.SetIcon(theme.MoreHorizontalIcon())
	default:
		b.SetIcon(b.restingIcon)
	}
	b.busy = busy
}

// Busy reports whether the work of the last press is still under way.
func (b *Button) Busy() bool { return b.busy }

// Tapped implements fyne.Tappable.
func (b *Button) Tapped(event *fyne.PointEvent) {
	if b.Disabled() && b.OnRefused != nil {
		b.OnRefused()
	} else if !b.busy {
		b.Button.Tapped(event)
	}
}

// FocusGained also scrolls the button into sight.
func (b *Button) FocusGained() {
	b.Button.FocusGained()
	b.ring.SetColors("", theme.ColorNamePrimary)
	followFocus(b)
}

// FocusLost implements fyne.Focusable.
func (b *Button) FocusLost() {
	b.Button.FocusLost()
	b.ring.SetColors("", "")
}

// CreateRenderer adds a ring for the focus, as Fyne's tint does not show on a primary button.
func (b *Button) CreateRenderer() fyne.WidgetRenderer {
	return coveredRenderer{b.Button.CreateRenderer(), Inset(-ringWidth, -ringWidth, b.ring)}
}

// TypedKey implements fyne.Focusable.
func (b *Button) TypedKey(key *fyne.KeyEvent) {
	if IsEnter(key) || key.Name == fyne.KeySpace {
		b.Tapped(nil)
		return
	}
	PassKey(b, key)
}

// NewCopyButton returns a button that copies what text returns, and shows a tick for a moment.
func NewCopyButton(tasks *Tasks, label string, text func() string) *Button {
	const tickTime = 1500 * time.Millisecond
	button, keepTick := NewButton(label, theme.ContentCopyIcon(), nil), func() {}
	button.OnTapped = func() {
		fyne.CurrentApp().Clipboard().SetContent(text())
		button.SetIcon(theme.NewSuccessThemedResource(theme.ConfirmIcon()))
		keepTick()
		keepTick = tasks.Start(func(ctx context.Context) {
			Pause(ctx, tickTime)
			tasks.OnUI(ctx, func() { button.SetIcon(theme.ContentCopyIcon()) })
		})
	}
	return button
}

// Spinner is Progress with a few words. It is hidden, and costs nothing, unless busy.
type Spinner struct {
	widget.BaseWidget
	Label *Label
	dots  *widget.Activity
}

// NewSpinner returns a spinner at rest.
func NewSpinner(text string) *Spinner {
	s := &Spinner{Label: NewText(text).Muted(), dots: widget.NewActivity()}
	s.ExtendBaseWidget(s)
	s.Hide()
	return s
}

// SetBusy shows or hides the spinner.
func (s *Spinner) SetBusy(busy bool) {
	if busy {
		s.dots.Start()
	} else {
		s.dots.Stop()
	}
	SetVisible(s, busy)
}

// CreateRenderer implements fyne.Widget.
func (s *Spinner) CreateRenderer() fyne.WidgetRenderer {
	return Render(s, container.NewCenter(Row(Gap, s.dots, s.Label)))
}
