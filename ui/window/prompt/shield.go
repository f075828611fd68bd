package prompt

import (
	"context"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"patchbay/ui/window/kit"
)

// calm is how long keys and clicks must rest before a dialog can be answered.
const calm = time.Second

// shield has the keyboard when a dialog opens unasked, or its window comes to the
// front. Keys and clicks that were meant for something else then answer nothing.
// Once it is down it lets Tab and Esc through, but never Enter.
type shield struct {
	widget.BaseWidget
	tasks   *kit.Tasks
	buttons []*kit.Button
	up      bool
	stop    func()
}

var (
	_ fyne.Focusable = (*shield)(nil)
	_ fyne.Tabbable  = (*shield)(nil)
)

func newShield(tasks *kit.Tasks, buttons []*kit.Button) *shield {
	s := &shield{tasks: tasks, buttons: buttons, stop: func() {}}
	s.ExtendBaseWidget(s)
	for _, button := range buttons {
		button.OnRefused = s.raise
	}
	s.raise()
	return s
}

func (s *shield) raise() {
	s.stop()
	s.set(true)
	s.stop = s.tasks.Start(func(ctx context.Context) {
		kit.Pause(ctx, calm)
		s.tasks.OnUI(ctx, func() { s.set(false) })
	})
}

func (s *shield) set(up bool) {
	s.up = up
	for _, button := range s.buttons {
		kit.SetEnabled(button, !up)
	}
}

func (s *shield) TypedKey(key *fyne.KeyEvent) {
	if key.Name == fyne.KeyEscape && !s.up {
		kit.PassKey(s, key)
	} else {
		s.raise()
	}
}

func (s *shield) TypedRune(rune)   { s.raise() }
func (s *shield) FocusGained()     { s.raise() }
func (*shield) FocusLost()         {}
func (s *shield) AcceptsTab() bool { return s.up }

func (*shield) CreateRenderer() fyne.WidgetRenderer {
	return widget.NewSimpleRenderer(container.NewStack())
}
