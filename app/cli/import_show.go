package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/core/api"
)

func (e *env) showImport(cmd *cobra.Command, plan api.ImportPlan, request api.ImportRequest) error {
	if e.json {
		return printJSON(cmd, plan)
	}
	for _, source := range plan.Sources {
		if source.Error == nil {
			say(cmd, "Read %s", api.PrintableLine(source.File))
		}
	}
	for _, server := range plan.Servers {
		say(cmd, "")
		showImportServer(cmd, plan, server)
	}
	if len(plan.Servers) > 0 {
		say(cmd, "")
	}
	if plan.HasWrappers() && !request.Native {
		say(cmd, "With --native, Patchbay reaches remote servers itself, in place of mcp-remote.")
	}
	if plan.Applied {
		showImportOutcome(cmd, plan)
	} else {
		showImportIntent(cmd, plan, request)
	}
	return nil
}

func showImportServer(cmd *cobra.Command, plan api.ImportPlan, server api.ImportServer) {
	state := map[api.ImportOutcome]string{
		api.ImportAdd: "new", api.ImportPresent: "already in Patchbay", api.ImportSkipped: "skipped", api.ImportUnusable: "cannot be imported",
	}[server.Outcome]
	if server.Disabled && server.Outcome == api.ImportAdd {
		state += ", switched off"
	}
	say(cmd, "%s", api.PrintableLine(fmt.Sprintf("%s (%s) from %s", server.Name, state, strings.Join(server.From, ", "))))
	detail := func(label, text string) {
		if text != "" {
			say(cmd, "  %s%s", label, api.PrintableLine(text))
		}
	}
	if server.Outcome == api.ImportAdd {
		detail("", server.Target)
		detail("Sets: ", strings.Join(server.Sets, ", "))
		detail("Into "+plan.SecretsPlace()+": ", strings.Join(server.Secrets, ", "))
	}
	for _, blank := range server.Blanks {
		detail("Needs: ", strings.TrimRight(blank.Label, ".")+". "+blank.Hint)
	}
	for _, note := range server.Notes {
		detail("Note: ", note)
	}
}

func showImportIntent(cmd *cobra.Command, plan api.ImportPlan, request api.ImportRequest) {
	if len(plan.With(api.ImportAdd)) == 0 {
		say(cmd, "%s", nothingNew(plan))
	}
	if request.Connect && len(plan.Editors) > 0 {
		say(cmd, "To connect: %s.", plan.EditorNames())
	}
	for _, source := range plan.Sources {
		if request.Move && len(source.Movable) > 0 {
			say(cmd, "To take out of %s: %s.", source.Name, api.PrintableLine(strings.Join(source.Movable, ", ")))
		}
	}
	if plan.SecretsError != nil {
		remark(cmd, "Warning: %v", plan.SecretsError)
	}
}

func nothingNew(plan api.ImportPlan) string {
	switch {
	case len(plan.Sources) == 0:
		return "No editor's file was found. To import another file, give its path. `patchbay add` adds one server."
	case len(plan.Servers) == 0:
		return "No servers were found."
	}
	return "There is nothing new to import."
}

func showImportOutcome(cmd *cobra.Command, done api.ImportPlan) {
	added := done.With(api.ImportAdd)
	if len(added) == 0 {
		say(cmd, "%s", nothingNew(done))
	} else {
		say(cmd, "Imported %s.", api.Count(len(added), "server"))
	}
	isConnected, hasFailed := false, false
	for _, editor := range done.Editors {
		hasFailed = hasFailed || editor.Error != nil
		if editor.Connected {
			isConnected = true
			say(cmd, "Connected %s.", editor.Name)
		}
		for _, warning := range editor.Warnings {
			remark(cmd, "Note: %s", warning)
		}
	}
	for _, source := range done.Sources {
		if source.Moved {
			say(cmd, "Took %s out of %s.", api.PrintableLine(strings.Join(source.Movable, ", ")), source.Name)
		}
	}
	if isConnected {
		remark(cmd, "Restart the editors to be sure that they notice. `patchbay disconnect EDITOR` undoes this.")
	} else if len(added) > 0 && len(done.Editors) > 0 && !hasFailed {
		remark(cmd, "To have your editors use Patchbay in their place, run this again with --move --connect.")
	}
}
