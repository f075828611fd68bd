package windowtest

import (
	"fmt"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"

	"patchbay/ui/window/kit"
)

// Press waits until a button, tab, box or row with exactly this text can be pressed, and presses it.
func (s *Screen) Press(text string) {
	s.t.Helper()
	test.Tap(s.Control(text).(fyne.Tappable))
	s.layOut()
}

// Control waits for what Press would press, and returns it.
func (s *Screen) Control(text string) fyne.CanvasObject {
	s.t.Helper()
	var target fyne.Tappable
	s.WaitFor(fmt.Sprintf("%q to press", text), func() bool {
		target = s.pressable(text)
		return target != nil
	})
	s.layOut()
	return target.(fyne.CanvasObject)
}

// CanPress reports whether Press would not have to wait.
func (s *Screen) CanPress(text string) bool { return s.pressable(text) != nil }

// pressable returns the first match, or the innermost one within it.
func (s *Screen) pressable(text string) (found fyne.Tappable) {
	for root, within := s.Top(), true; within; {
		within = false
		walk(root, func(object fyne.CanvasObject) bool {
			control, ok := object.(fyne.Tappable)
			if _, field := object.(*kit.Entry); within || field || unready(object) {
				return false
			}
			if ok && object != root && slices.Contains(TextsOf(object), text) {
				found, root, within = control, object, true
			}
			return !within
		})
	}
	return found
}

func unready(object fyne.CanvasObject) bool {
	if button, ok := object.(*kit.Button); ok && button.Busy() {
		return true
	}
	control, ok := object.(fyne.Disableable)
	return ok && control.Disabled()
}

// Entry waits for the entry of the kit.Field with this name, or the one with this placeholder.
func (s *Screen) Entry(name string) *kit.Entry {
	s.t.Helper()
	var entries []*kit.Entry
	s.WaitFor(fmt.Sprintf("a field %q", name), func() bool {
		entries = slices.DeleteFunc(Find[*kit.Entry](s.Top()), func(e *kit.Entry) bool { return e.PlaceHolder != name })
		for _, field := range Find[*kit.Field](s.Top()) {
			if field.Name.Text() == name {
				entries = append(entries, Find[*kit.Entry](field)...)
			}
		}
		return len(entries) > 0
	})
	return entries[0]
}

// Type focuses an Entry and replaces its text, as pasting over it does.
func (s *Screen) Type(name, text string) {
	s.t.Helper()
	entry := s.Entry(name)
	s.Env.Focus(entry)
	entry.SetText(text)
	s.layOut()
}

// Key presses a key, wherever the focus is.
func (s *Screen) Key(name fyne.KeyName) {
	canvas, key := s.Env.Frame.Canvas(), &fyne.KeyEvent{Name: name}
	switch focused := canvas.Focused(); {
	case name == fyne.KeyTab:
		canvas.FocusNext()
	case focused == nil:
		canvas.OnTypedKey()(key)
	case name == fyne.KeySpace:
		focused.TypedKey(key)
		focused.TypedRune(' ')
	default:
		focused.TypedKey(key)
	}
	s.layOut()
}

// Shortcut presses a key with Ctrl, or with Command on macOS.
func (s *Screen) Shortcut(name fyne.KeyName) {
	canvas := s.Env.Frame.Canvas()
	target, ok := canvas.Focused().(fyne.Shortcutable)
	if !ok {
		target = canvas.(fyne.Shortcutable)
	}
	target.TypedShortcut(&desktop.CustomShortcut{KeyName: name, Modifier: fyne.KeyModifierShortcutDefault})
	s.layOut()
}

// Clipboard returns what was last copied.
func (*Screen) Clipboard() string { return fyne.CurrentApp().Clipboard().Content() }
