package servers

import (
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

const (
	noFigure    = "—"
	chartHeight = 56
)

// figures are a server's numbers, and a chart of how long its latest calls took.
type figures struct {
	content                       *fyne.Container
	uptime, memory, calls, errors *kit.Label
	summary                       *kit.Label
	chart                         *fyne.Container
	latencies                     []api.Latency
}

func newFigures() *figures {
	f := &figures{summary: kit.NewLine("").Muted().Small().Trailing()}
	tiles := kit.Row(kit.Gap)
	tile := func(name string) *kit.Label {
		value := kit.NewLine("").Heading()
		tiles.Add(kit.Grow(kit.Column(2, kit.NewLine(name).Muted().Small(), value)))
		return value
	}
	f.uptime, f.memory, f.calls, f.errors = tile("Uptime"), tile("Memory"), tile("Calls"), tile("Errors")
	f.chart = container.New(chartLayout{f})
	for range api.MaxLatencies {
		f.chart.Add(kit.NewPanel(kit.ColorBorder, 1))
	}
	f.content = kit.Card(tiles, kit.NewRule(), kit.Row(kit.Gap, kit.NewText("Latency").Muted().Small(), kit.Grow(f.summary)), f.chart)
	f.show(api.Stats{})
	return f
}

func (f *figures) show(stats api.Stats) {
	uptime, memory, tone := noFigure, noFigure, kit.ToneNormal
	if !stats.StartedAt.IsZero() {
		uptime = kit.Duration(max(time.Second, time.Since(stats.StartedAt).Round(time.Second)))
	}
	if stats.MemoryBytes > 0 {
		memory = kit.Bytes(int64(stats.MemoryBytes))
	}
	if stats.Errors > 0 {
		tone = kit.ToneBad
	}
	f.uptime.SetText(uptime)
	f.memory.SetText(memory)
	f.calls.SetText(kit.Number(stats.Calls))
	f.errors.SetText(kit.Number(stats.Errors))
	f.errors.SetTone(tone)
	f.summary.SetText(summarise(stats.Latencies))
	kit.SetVisible(f.chart, len(stats.Latencies) > 0)
	if !slices.Equal(f.latencies, stats.Latencies) {
		f.latencies = stats.Latencies
		f.content.Refresh()
	}
}

func summarise(latencies []api.Latency) string {
	if len(latencies) == 0 {
		return "No calls yet"
	}
	var times []time.Duration
	for _, call := range latencies {
		times = append(times, time.Duration(float64(call.Duration)*float64(time.Millisecond)))
	}
	slices.Sort(times)
	return "Last " + kit.Count(len(times), "call") + " · median " + kit.Duration(times[len(times)/2]) + " · slowest " + kit.Duration(times[len(times)-1])
}

// chartLayout stands a bar for each call, the newest on the right, against the slowest.
type chartLayout struct{ figures *figures }

func (chartLayout) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.NewSize(0, chartHeight) }

func (l chartLayout) Layout(bars []fyne.CanvasObject, size fyne.Size) {
	const space, least = 2, 2
	calls, slowest := l.figures.latencies, api.Millis(0.001)
	for _, call := range calls {
		slowest = max(slowest, call.Duration)
	}
	step := (size.Width + space) / float32(len(bars))
	for i, bar := range bars {
		height, fill := float32(least), kit.ColorBorder
		if at := i - len(bars) + len(calls); at >= 0 {
			height, fill = max(least, size.Height*float32(calls[at].Duration/slowest)), theme.ColorNamePrimary
			if calls[at].Failed {
				fill = theme.ColorNameError
			}
		}
		bar.(*kit.Panel).SetColors(fill, "")
		bar.Move(fyne.NewPos(float32(i)*step, size.Height-height))
		bar.Resize(fyne.NewSize(max(1, step-space), height))
	}
}
