package entry

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

// list is the arguments, variables or headers: a field for each, and a button that adds one.
type list struct {
	form *form
	key  api.FieldKey
	// nameExample is empty if its values have no names.
	nameExample string
	fields      []*field
	rows        *fyne.Container
	content     fyne.CanvasObject
}

func (f *form) newList(key api.FieldKey, title, noun, nameExample string, values []api.Value) *list {
	l := &list{form: f, key: key, nameExample: nameExample, rows: kit.Column(kit.Gap)}
	l.rows.Hide()
	for _, value := range values {
		l.add(value).kept = true
	}
	more := kit.NewButton("Add "+noun, theme.ContentAddIcon(), func() {
		added := l.add(api.Value{})
		f.page.content.Refresh()
		f.page.env.Focus(added.first())
	}).Quiet()
	l.content = kit.Column(kit.Gap/2, kit.Row(0, kit.Grow(kit.NewLine(title).Bold()), more), l.rows)
	return l
}

func (l *list) add(value api.Value) *field {
	const nameWidth = 210
	example := "Argument"
	if l.nameExample != "" {
		example = "Value"
	}
	d := l.form.newValue(l.key, value, example)
	row := d.row()
	if l.key == api.FieldVolumes {
		d.text.SetPlaceHolder("~/src:/src:ro")
		d.secret.Hide()
	}
	if l.nameExample != "" {
		d.name = d.newEntry(value.Name, l.nameExample)
		row.Objects = slices.Insert(row.Objects, 0, fyne.CanvasObject(kit.Sized(nameWidth, 0, d.name)))
	}
	row.Add(kit.NewButton("", theme.ContentClearIcon(), func() { l.remove(d) }).Quiet())
	l.fields = append(l.fields, d)
	l.rows.Add(d.content)
	l.rows.Show()
	return d
}

func (l *list) remove(d *field) {
	l.fields = slices.DeleteFunc(l.fields, func(other *field) bool { return other == d })
	l.rows.Remove(d.content)
	kit.SetVisible(l.rows, len(l.fields) > 0)
	l.form.page.content.Refresh()
	l.form.changed()
}

// filled leaves out the rows that were added and not used.
func (l *list) filled() []*field {
	return slices.DeleteFunc(slices.Clone(l.fields), func(d *field) bool { return d.isEmpty() && (!d.kept || d.touched) })
}

// first is the entry to start with.
func (d *field) first() *kit.Entry {
	if d.name != nil && d.name.Text == "" {
		return d.name
	}
	return d.text
}
