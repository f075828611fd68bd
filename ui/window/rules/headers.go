package rules

import (
	"regexp"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

var headerName = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")

// headers are the header rules, a row for each.
type headers struct {
	form    *form
	rows    []*headerRow
	column  *fyne.Container
	content fyne.CanvasObject
}

type headerRow struct {
	name    input
	values  *patterns
	verdict *kit.Select
	content fyne.CanvasObject
}

func newHeaders(f *form) *headers {
	h := &headers{form: f, column: kit.Column(12)}
	more := kit.NewButton("Add a header rule", theme.ContentAddIcon(), func() {
		row := h.add(api.HeaderRule{Verdict: api.Ask})
		f.content.Refresh()
		f.env.Focus(row.name.entry)
	})
	h.column.Hide()
	h.content = kit.Section("Header rules",
		note("Some tools repeat an argument, such as a region, in a header. A rule here goes by its value. It never lifts a Deny."),
		h.column, kit.Row(0, more))
	return h
}

func (h *headers) add(rule api.HeaderRule) *headerRow {
	changed := h.form.changed
	row := &headerRow{name: input{entry: kit.NewEntry("e.g. Region")}, values: newPatterns("Is one of", "", "prod-*", 2, changed), verdict: newVerdictChoice(changed)}
	row.name.field = kit.NewField("If the header", "", row.name.entry)
	row.name.entry.SetText(rule.Name)
	row.name.entry.OnChanged = func(string) { changed() }
	row.values.fill(rule.Values)
	row.verdict.Selected = verdictWords[rule.Verdict]
	row.name.fault, row.values.fault = row.nameFault, row.valuesFault
	remove := kit.NewButton("Remove", nil, func() {
		h.rows = slices.DeleteFunc(h.rows, func(other *headerRow) bool { return other == row })
		h.arrange()
		h.form.content.Refresh()
		changed()
	}).Quiet()
	row.content = kit.TopRow(12, kit.Grow(row.name.field), kit.Grow(row.values.field),
		kit.NewField("Then", "", kit.Row(kit.Gap/2, kit.Sized(110, 0, row.verdict), remove)))
	h.rows = append(h.rows, row)
	h.arrange()
	return row
}

func (h *headers) arrange() {
	h.column.Objects = nil
	for _, row := range h.rows {
		h.column.Objects = append(h.column.Objects, row.content)
	}
	kit.SetVisible(h.column, len(h.rows) > 0)
	h.column.Refresh()
}

func (h *headers) fill(rules []api.HeaderRule) {
	if slices.EqualFunc(rules, h.read(), sameHeader) {
		return
	}
	h.rows = nil
	h.arrange()
	for _, rule := range rules {
		h.add(rule)
	}
}

// read leaves out the rows that were added and not used.
func (h *headers) read() (rules []api.HeaderRule) {
	for _, row := range h.rows {
		if !row.isEmpty() {
			rules = append(rules, api.HeaderRule{Name: row.header(), Values: row.values.read(), Verdict: api.RuleVerdicts[row.verdict.SelectedIndex()]})
		}
	}
	return rules
}

func (h *headers) inputs() (inputs []*input) {
	for _, row := range h.rows {
		inputs = append(inputs, &row.name, &row.values.input)
	}
	return inputs
}

func (r *headerRow) header() string { return strings.TrimSpace(r.name.entry.Text) }

func (r *headerRow) isEmpty() bool { return r.header() == "" && len(r.values.lines()) == 0 }

func (r *headerRow) nameFault() string {
	if r.isEmpty() || headerName.MatchString(r.header()) {
		return ""
	}
	return "Name the header in letters, digits and hyphens."
}

func (r *headerRow) valuesFault() string {
	if !r.isEmpty() && len(r.values.lines()) == 0 {
		return "Give a value, or * for any."
	}
	return r.values.runTogether()
}
