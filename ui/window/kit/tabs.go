package kit

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// Choice is one of a few places to go: a tab, or an item of the navigation.
type Choice struct {
	widget.BaseWidget
	Label *Label

	pressed                  func()
	content                  *fyne.Container
	ground, underline        *Panel
	chosen, hovered, focused bool
}

// NewNavItem returns a choice with an icon, and with any marks to its right.
func NewNavItem(text string, icon fyne.Resource, pressed func(), marks ...fyne.CanvasObject) *Choice {
	c := &Choice{Label: NewLine(text), pressed: pressed, ground: NewPanel("", 6)}
	row := Row(10, append([]fyne.CanvasObject{widget.NewIcon(icon), Grow(c.Label)}, marks...)...)
	c.content = container.NewStack(c.ground, Inset(Gap, 10, row))
	c.ExtendBaseWidget(c)
	return c
}

func newTab(text string, pressed func()) *Choice {
	c := &Choice{Label: NewText(text).Muted(), pressed: pressed, ground: NewPanel("", 6), underline: NewPanel("", 1)}
	c.content = Column(2, container.NewStack(c.ground, Inset(6, Gap, c.Label)), Inset(0, Gap, Sized(0, 2, c.underline)))
	c.ExtendBaseWidget(c)
	return c
}

// SetChosen marks the choice as the current one, or not.
func (c *Choice) SetChosen(chosen bool) { c.set(&c.chosen, chosen) }

func (c *Choice) set(flag *bool, value bool) {
	*flag = value
	var fill, border, line fyne.ThemeColorName
	tone := ToneMuted
	if c.hovered {
		fill = theme.ColorNameHover
	}
	if c.focused {
		border = theme.ColorNamePrimary
	}
	if c.chosen {
		line, tone = theme.ColorNamePrimary, ToneNormal
	}
	if c.underline != nil {
		c.underline.SetColors(line, "")
		c.Label.SetTone(tone)
	} else if c.chosen {
		fill = theme.ColorNameSelection
	}
	c.ground.SetColors(fill, border)
}

// Tapped implements fyne.Tappable.
func (c *Choice) Tapped(*fyne.PointEvent) { c.pressed() }

// TypedKey implements fyne.Focusable.
func (c *Choice) TypedKey(key *fyne.KeyEvent) {
	if IsEnter(key) || key.Name == fyne.KeySpace {
		c.pressed()
		return
	}
	PassKey(c, key)
}

// TypedRune implements fyne.Focusable.
func (*Choice) TypedRune(rune) {}

// FocusGained implements fyne.Focusable.
func (c *Choice) FocusGained() {
	c.set(&c.focused, true)
	followFocus(c)
}

// FocusLost implements fyne.Focusable.
func (c *Choice) FocusLost() { c.set(&c.focused, false) }

// MouseIn implements desktop.Hoverable.
func (c *Choice) MouseIn(*desktop.MouseEvent) { c.set(&c.hovered, true) }

// MouseMoved implements desktop.Hoverable.
func (*Choice) MouseMoved(*desktop.MouseEvent) {}

// MouseOut implements desktop.Hoverable.
func (c *Choice) MouseOut() { c.set(&c.hovered, false) }

// CreateRenderer implements fyne.Widget.
func (c *Choice) CreateRenderer() fyne.WidgetRenderer { return widget.NewSimpleRenderer(c.content) }

// Tabs is a bar of tabs. Its owner shows what belongs to each.
type Tabs struct {
	widget.BaseWidget
	tabs    []*Choice
	chosen  int
	changed func(int)
}

// NewTabs returns a bar whose first tab is chosen.
func NewTabs(changed func(int), names ...string) *Tabs {
	t := &Tabs{changed: changed}
	for i, name := range names {
		t.tabs = append(t.tabs, newTab(name, func() { t.Choose(i) }))
	}
	t.tabs[0].SetChosen(true)
	t.ExtendBaseWidget(t)
	return t
}

// Chosen returns the index of the current tab.
func (t *Tabs) Chosen() int { return t.chosen }

// Choose turns to a tab, and calls changed unless it was the current one.
func (t *Tabs) Choose(i int) {
	if i == t.chosen {
		return
	}
	t.tabs[t.chosen].SetChosen(false)
	t.tabs[i].SetChosen(true)
	t.chosen = i
	t.changed(i)
}

// CreateRenderer implements fyne.Widget.
func (t *Tabs) CreateRenderer() fyne.WidgetRenderer {
	row := Row(Gap / 2)
	for _, tab := range t.tabs {
		row.Add(tab)
	}
	return Render(t, Column(0, Inset(0, -Gap, row), NewRule()))
}
