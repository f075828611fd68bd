package kit

import (
	"fmt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"patchbay/core/api"
)

// How much of its text a Code block shows.
const (
	maxCodeLines      = 200
	maxCodeCharacters = 8000
)

// Code is a monospace block that can be selected. It shows the start of a long
// text, and its button copies all of it. It hides while it has no text.
type Code struct {
	widget.BaseWidget
	text        string
	label, more *Label
	content     *fyne.Container
}

// NewCode returns a block.
func NewCode(tasks *Tasks, text string) *Code {
	c := &Code{label: newLabel("", fyne.TextWrapBreak).Mono().Selectable(), more: NewParagraph("").Muted().Small()}
	button := NewCopyButton(tasks, "Copy", c.Text).Quiet()
	c.content = Filled(ColorSurface, Pad(2, 2, 2, 12, TopRow(Gap, Grow(Inset(Gap+1, 0, Column(Gap, c.label, c.more))), button)))
	c.ExtendBaseWidget(c)
	c.Hide()
	c.SetText(text)
	return c
}

// Text returns the whole text.
func (c *Code) Text() string { return c.text }

// SetText changes the block.
func (c *Code) SetText(text string) {
	if text == c.text {
		return
	}
	c.text = text
	shown := cut(text, maxCodeCharacters)
	if lines := strings.SplitAfterN(shown, "\n", maxCodeLines+1); len(lines) > maxCodeLines && lines[maxCodeLines] != "" {
		shown = strings.Join(lines[:maxCodeLines], "") + "…"
	}
	c.label.show(api.Printable(strings.TrimRight(shown, "\r\n")))
	c.more.SetText(fmt.Sprintf("This is the start of %s. Copy takes all of it.", Bytes(int64(len(text)))))
	SetVisible(c.more, shown != text)
	SetVisible(c, text != "")
	c.Refresh()
}

// CreateRenderer implements fyne.Widget.
func (c *Code) CreateRenderer() fyne.WidgetRenderer { return widget.NewSimpleRenderer(c.content) }
