package kit_test

import (
	"strings"
	"testing"

	"fyne.io/fyne/v2"

	"patchbay/ui/window/kit"
	"patchbay/ui/window/windowtest"
)

func TestParagraphWrapsOnlyOnceItHasAWidth(t *testing.T) {
	windowtest.New(t, nil)
	line := kit.NewParagraph("word").MinSize().Height
	paragraph := kit.NewParagraph(strings.Repeat("word ", 100))
	column := kit.Column(0)
	column.Add(paragraph)
	column.Refresh()
	if got := paragraph.MinSize().Height; got != line {
		t.Errorf("without a width it is %v high, want one line of %v", got, line)
	}
	column.Resize(fyne.NewSize(300, 500))
	if got := paragraph.Size().Height; got < 5*line || got > 25*line {
		t.Errorf("with a width it is %v high, in lines of %v", got, line)
	}
}

func BenchmarkLongCodeAddedBeforeItHasAWidth(b *testing.B) {
	tasks, text := windowtest.New(b, nil).Env.Tasks, strings.Repeat("a line of forty characters, more or less\n", 190)
	for b.Loop() {
		column := kit.Column(0)
		column.Add(kit.NewCode(tasks, text))
		column.Resize(fyne.NewSize(600, 500))
	}
}
