package activity

import (
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

var periods = []struct {
	name   string
	length time.Duration
}{{"Any time", 0}, {"Last hour", time.Hour}, {"Last day", 24 * time.Hour}, {"Last week", 7 * 24 * time.Hour}}

// The first options of the outcome's list, which api.Outcomes follow.
const (
	anyOutcome = iota
	anyFailure
	firstOutcome
)

// filters are the controls that narrow the list.
type filters struct {
	content         fyne.CanvasObject
	search          *kit.Entry
	client, server  *nameChoice
	outcome, period *kit.Select
}

func newFilters(changed func(typed bool)) *filters {
	chosen := func(string) { changed(false) }
	outcomes := []string{anyOutcome: "Any outcome", anyFailure: "All errors"}
	for _, outcome := range api.Outcomes {
		outcomes = append(outcomes, outcome.Words())
	}
	var lengths []string
	for _, period := range periods {
		lengths = append(lengths, period.name)
	}
	f := &filters{
		search: kit.NewSearch("Search", func(string) { changed(true) }),
		client: newNameChoice("Any client", chosen), server: newNameChoice("Any server", chosen),
		outcome: newChoice(outcomes, chosen), period: newChoice(lengths, chosen),
	}
	f.content = kit.Row(kit.Gap, kit.Grow(f.search),
		kit.Sized(114, 0, f.client.list), kit.Sized(114, 0, f.server.list), kit.Sized(134, 0, f.outcome), kit.Sized(110, 0, f.period))
	return f
}

// newChoice starts on the first option, without calling chosen.
func newChoice(options []string, chosen func(string)) *kit.Select {
	list := kit.NewSelect(options, chosen)
	list.Selected = options[0]
	return list
}

func (f *filters) filter() api.CallFilter {
	filter := api.CallFilter{Text: strings.TrimSpace(f.search.Text), Client: f.client.chosen(), Server: f.server.chosen()}
	if i := f.outcome.SelectedIndex(); i == anyFailure {
		filter.Outcomes = api.Failures
	} else if i >= firstOutcome {
		filter.Outcomes = []api.Outcome{api.Outcomes[i-firstOutcome]}
	}
	if length := periods[f.period.SelectedIndex()].length; length > 0 {
		filter.Since = time.Now().Add(-length)
	}
	return filter
}

func (f *filters) narrows() bool { return len(f.filter().Query()) > 0 }

func (f *filters) clear() {
	f.search.SetText("")
	for _, list := range []*kit.Select{f.client.list, f.server.list, f.outcome, f.period} {
		list.SetSelectedIndex(0)
	}
}

// learn offers the names in these calls, which may be gone from the config.
func (f *filters) learn(calls []api.Call) {
	for i := range calls {
		f.client.offer(calls[i].Client)
		f.server.offer(calls[i].Server)
	}
}

// nameChoice picks one of the names that have been offered, or any.
type nameChoice struct {
	list *kit.Select
	// names are sorted, and stand in the list's order. The first is "", for any.
	names []string
}

func newNameChoice(anyName string, chosen func(string)) *nameChoice {
	return &nameChoice{list: newChoice([]string{anyName}, chosen), names: []string{""}}
}

func (n *nameChoice) chosen() string { return n.names[n.list.SelectedIndex()] }

func (n *nameChoice) offer(name string) (index int) {
	index, known := slices.BinarySearch(n.names, name)
	if known {
		return index
	}
	label := kit.Option(name, n.list.Options)
	n.names, n.list.Options = slices.Insert(n.names, index, name), slices.Insert(n.list.Options, index, label)
	return index
}

func (n *nameChoice) choose(name string) { n.list.SetSelectedIndex(n.offer(name)) }
