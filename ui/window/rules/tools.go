package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

// tools lists a server's tools, each with what the saved rules make of it.
type tools struct {
	content *fyne.Container
	search  *kit.Entry
	list    *kit.List
	empty   *kit.Empty
	tally   *kit.Label

	verdicts api.Verdicts
	rules    api.Rules
	found    []api.ToolVerdict
}

func newTools(name func(tool string, verdict api.RuleVerdict)) *tools {
	t := &tools{empty: kit.NewEmpty(theme.SearchIcon(), "", ""), tally: kit.NewText("").Muted().Small()}
	t.search = kit.NewSearch("Search tools, verdicts and rules", func(string) {
		t.list.ScrollToOffset(0)
		t.filter()
	})
	t.list = kit.NewList(func() int { return len(t.found) }, func() fyne.CanvasObject { return newToolRow(name) },
		func(i int, row fyne.CanvasObject) { row.(*toolRow).set(t.found[i], t.rules.Named(t.found[i].Tool)) })
	t.list.Follow(t.search)
	t.content = kit.Above(kit.Gap, kit.Row(12, kit.Grow(t.search), t.tally), kit.Below(kit.Gap, container.NewStack(t.list, t.empty),
		note("A button sets that tool at once. Press it again to leave the tool to the other rules.")))
	return t
}

func (t *tools) show(verdicts api.Verdicts, rules api.Rules) {
	t.verdicts, t.rules = verdicts, rules
	counts := map[api.RuleVerdict]int{}
	for _, tool := range verdicts.Tools {
		counts[cmp.Or(tool.Verdict, api.Allow)]++
	}
	t.tally.SetText(fmt.Sprintf("%d allow · %d ask · %d deny", counts[api.Allow], counts[api.Ask], counts[api.Deny]))
	t.filter()
}

func (t *tools) filter() {
	query := kit.NewQuery(t.search.Text)
	t.found = slices.DeleteFunc(slices.Clone(t.verdicts.Tools), func(tool api.ToolVerdict) bool {
		return !query.Matches(strings.ToLower(tool.Tool + " " + tool.Words() + " " + reason(tool)))
	})
	switch {
	case !t.verdicts.Known:
		t.empty.Set("Its tools are not known yet", "They appear once the server has started. Its rules apply from the first call.")
	case len(t.verdicts.Tools) == 0:
		t.empty.Set("This server has no tools", "Any that it adds will appear here.")
	case len(t.found) == 0:
		t.empty.Set("No tool matches", "Search by name, or for allow, ask or deny.")
	}
	kit.SetVisible(t.empty, len(t.found) == 0)
	t.content.Refresh()
}

func reason(tool api.ToolVerdict) string {
	text := "No rule covers it"
	if tool.Rule != "" {
		text = "By the rule “" + api.RuleWords(tool.Rule) + "”"
	}
	if tool.ReadOnly {
		text += " · marked read-only"
	}
	return text
}

// overruling explains a button that seems to have done nothing.
func overruling(verdicts api.Verdicts, name string, wanted api.RuleVerdict) []kit.Notice {
	for _, tool := range verdicts.Tools {
		if tool.Tool == name && wanted != "" && cmp.Or(tool.Verdict, api.Allow) != wanted {
			return []kit.Notice{{
				Tone: kit.ToneWarning, Title: "Saved, but a stricter rule still decides " + api.Visible(name),
				Detail: "To " + string(wanted) + " it, change the rule “" + api.RuleWords(tool.Rule) + "”.",
			}}
		}
	}
	return nil
}

type toolRow struct {
	widget.BaseWidget
	name, reason *kit.Label
	verdict      *kit.Badge
	buttons      map[api.RuleVerdict]*kit.Button
	content      *fyne.Container

	tool  string
	named api.RuleVerdict
}

func newToolRow(name func(tool string, verdict api.RuleVerdict)) *toolRow {
	r := &toolRow{name: kit.NewLine("").Bold(), reason: kit.NewLine("").Muted().Small(), verdict: kit.NewBadge("", kit.ToneMuted), buttons: map[api.RuleVerdict]*kit.Button{}}
	buttons := kit.Row(kit.Gap / 2)
	for _, verdict := range api.RuleVerdicts {
		r.buttons[verdict] = kit.NewButton(verdictWords[verdict], nil, func() {
			if r.named == verdict {
				name(r.tool, "")
			} else {
				name(r.tool, verdict)
			}
		})
		buttons.Add(r.buttons[verdict])
	}
	r.content = kit.Row(kit.Gap, kit.Sized(84, 0, kit.Row(0, r.verdict)), kit.Grow(kit.Column(2, r.name, r.reason)), buttons)
	r.ExtendBaseWidget(r)
	return r
}

var tones = map[api.RuleVerdict]kit.Tone{api.Allow: kit.ToneGood, api.Ask: kit.ToneWarning, api.Deny: kit.ToneBad}

func (r *toolRow) set(tool api.ToolVerdict, named api.RuleVerdict) {
	r.tool, r.named = tool.Tool, named
	r.name.SetText(api.Visible(tool.Tool))
	r.reason.SetText(reason(tool))
	r.verdict.Set(tool.Words(), tones[cmp.Or(tool.Verdict, api.Allow)])
	for verdict, button := range r.buttons {
		importance := widget.MediumImportance
		if verdict == named {
			importance = widget.HighImportance
		}
		if button.Importance != importance {
			button.Importance = importance
			button.Refresh()
		}
	}
	r.content.Objects[0].Refresh()
}

func (r *toolRow) CreateRenderer() fyne.WidgetRenderer {
	return kit.Render(r, kit.Pad(6, 12, 6, kit.Gap, r.content))
}
