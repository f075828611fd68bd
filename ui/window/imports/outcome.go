package imports

import (
	"slices"
	"strings"

	"patchbay/core/api"
	"patchbay/ui/window/kit"
)

// outcome tells what an import did, and what is left to do.
func outcome(done api.ImportPlan, autostartErr error) *kit.Dialog {
	added := done.With(api.ImportAdd)
	var notices []kit.Notice
	for _, failure := range done.Failures() {
		notices = append(notices, kit.Failure(failure))
	}
	if autostartErr != nil {
		notices = append(notices, kit.Failure(autostartErr))
	}
	for _, editor := range done.Editors {
		notices = append(notices, kit.Warnings(editor.Warnings)...)
	}
	var names, waiting []string
	for _, server := range added {
		names = append(names, server.Name)
		if len(server.Blanks) > 0 {
			waiting = append(waiting, server.Name)
		}
	}
	if len(waiting) > 0 {
		notices = append(notices, kit.Notice{
			Tone: kit.ToneWarning, Title: "Switched off for want of a value: " + strings.Join(waiting, ", "),
			Detail: "Edit each under Servers, then switch it on.",
		})
	}
	connected := done
	connected.Editors = slices.DeleteFunc(slices.Clone(done.Editors), func(e api.ImportEditor) bool { return !e.Connected })
	body := kit.Column(kit.Gap*3/2, kit.NewNotices(notices...), kit.NewFacts(
		kit.Fact{Name: "Added", Value: strings.Join(names, ", ")},
		kit.Fact{Name: "Connected", Value: connected.EditorNames()},
		kit.Fact{Name: "Taken out of", Value: strings.Join(emptied(done), ", ")},
	))
	if len(connected.Editors) > 0 {
		body.Add(kit.NewParagraph("Restart the editors to be sure that they notice.").Muted())
	}
	title := "Imported " + kit.Count(len(added), "server")
	if len(added) == 0 {
		title = "Nothing new was imported"
	}
	return &kit.Dialog{Title: title, Body: body, DismissText: "Done"}
}

func emptied(done api.ImportPlan) (editors []string) {
	for _, source := range done.Sources {
		if source.Moved {
			editors = append(editors, source.Name)
		}
	}
	return slices.Compact(editors)
}
