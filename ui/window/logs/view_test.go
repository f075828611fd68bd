package logs

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
	"patchbay/ui/window/windowtest"
)

func numbered(first, last uint64) []line {
	var lines []line
	for seq := first; seq <= last; seq++ {
		lines = append(lines, line{LogLine: api.LogLine{Seq: seq, Text: fmt.Sprint("line ", seq)}})
	}
	return lines
}

func saying(texts ...string) []line {
	lines := make([]line, len(texts))
	for i, text := range texts {
		lines[i].Text = text
	}
	return lines
}

func wrapped(columns int, lines []line) (texts []string) {
	t := text{columns: columns}
	t.clear()
	t.add(lines)
	for _, r := range t.rows {
		texts = append(texts, r.text())
	}
	return texts
}

func TestLinesWrap(t *testing.T) {
	for text, want := range map[string][]string{
		"":              {""},
		"0123456789":    {"0123456789"},
		"0123456789ab":  {"0123456789", "ab"},
		"one two three": {"one two ", "three"},
		"\t\t012":       {"\t\t01", "2"},
		"日本語のログです":      {"日本語のロ", "グです"},
	} {
		if got := wrapped(10, saying(text)); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestGapsAreMarkedForEachServer(t *testing.T) {
	lines := slices.Concat(numbered(7, 7), numbered(90, 90), numbered(11, 11))
	lines[1].Server = "other"
	if got, want := wrapped(80, lines), []string{"line 7", "line 90", "3 lines skipped to keep up", "line 11"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLongLinesAreBoundedBySize(t *testing.T) {
	rows := wrapped(1<<16, saying(slices.Repeat([]string{strings.Repeat("x", 1<<16)}, 100)...))
	if len(rows) != maxBytes>>16 {
		t.Errorf("%d lines are kept", len(rows))
	}
}

func TestBatchesKeepTheNewestOfAFlood(t *testing.T) {
	merged := batch{lines: saying("of an earlier stream")}
	for i := range uint64(30) {
		merged = merged.then(batch{lines: numbered(i*1000+1, i*1000+1000), fresh: i == 0})
	}
	if !merged.fresh || !slices.Equal(merged.lines, numbered(30_001-api.MaxLogLines, 30_000)) {
		t.Errorf("got %d lines from %+v on, fresh: %v", len(merged.lines), merged.lines[0], merged.fresh)
	}
}

func showView(t testing.TB) (*windowtest.Screen, *view) {
	s := windowtest.New(t, nil)
	v := newView()
	s.SetContent(v)
	return s, v
}

func TestViewFollowsTheEndUnlessScrolledAway(t *testing.T) {
	s, v := showView(t)
	expectEnd := func(line string) {
		t.Helper()
		if texts := s.Texts(); texts[len(texts)-1] != line || len(texts) > 50 {
			t.Fatalf("the view should end in %q: %q", line, texts)
		}
	}
	v.add(batch{lines: numbered(1, 25_000)})
	expectEnd("line 25000")
	s.Env.Frame.Resize(fyne.NewSize(500, 200))
	expectEnd("line 25000")

	test.Scroll(s.Env.Frame.Canvas(), fyne.NewPos(100, 100), 0, 100*rowHeight)
	reading := s.Texts()
	v.add(batch{lines: numbered(25_001, 26_000)})
	if now := s.Texts(); !slices.Equal(now, reading) || s.Shows("line 25000") {
		t.Fatalf("while being read, the log moved from %q to %q", reading, now)
	}

	s.Env.Focus(v)
	s.Key(fyne.KeyEnd)
	v.add(batch{lines: numbered(26_001, 26_100)})
	expectEnd("line 26100")
}

func TestDraggingSelectsText(t *testing.T) {
	s, v := showView(t)
	long := strings.Repeat("wraps ", 30)
	v.add(batch{lines: saying("one 日本 two", long, "three four")})
	at := func(row, column int) fyne.PointEvent {
		return fyne.PointEvent{Position: fyne.NewPos(padding+float32(v.gutter()+column)*v.columnWidth(), kit.Gap+(float32(row)+0.5)*rowHeight)}
	}
	v.MouseDown(&desktop.MouseEvent{PointEvent: at(3, 5), Button: desktop.MouseButtonPrimary})
	test.Drag(s.Env.Frame.Canvas(), at(0, 6).Position, 0, -3*rowHeight)
	v.TypedShortcut(&fyne.ShortcutCopy{})
	if want := "本 two\n" + long + "\nthree"; s.Clipboard() != want {
		t.Errorf("copied %q, want %q", s.Clipboard(), want)
	}
	v.DoubleTapped(new(at(3, 7)))
	if got := v.SelectedText(); got != "four" {
		t.Errorf("a double click selected %q", got)
	}

	v.add(batch{lines: numbered(1, api.MaxLogLines)})
	if got := v.SelectedText(); got != "" {
		t.Errorf("the selection outlived its lines, as %q", got)
	}
}

func BenchmarkRepaintOfAFullLog(b *testing.B) {
	_, v := showView(b)
	v.add(batch{lines: numbered(1, api.MaxLogLines)})
	for b.Loop() {
		v.add(batch{lines: saying(strings.Repeat("a new line ", 9))})
		v.paint(900, 680)
	}
}
