package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/core/api"
)

// askImport completes the request from the person's answers, and tells whether to go ahead.
func (e *env) askImport(cmd *cobra.Command, im importing, plan api.ImportPlan, request *api.ImportRequest) (bool, error) {
	adds := len(plan.With(api.ImportAdd))
	switch {
	case e.json:
		return false, nil
	case adds == 0 && !plan.CanMove() && !request.Connect:
		return false, nil
	case !isInteractive(cmd):
		remarkOnPreview(cmd, plan, *request)
		return false, nil
	}
	request.Digest = plan.Digest
	if adds > 0 {
		if agreed, err := confirm(cmd, "Import "+servers(adds)+"?"); !agreed {
			return false, err
		}
	}
	if err := askBlanks(cmd, plan, request); err != nil {
		return false, err
	}
	plan, err := im.PlanImport(cmd.Context(), *request) // The answers decide what can be stored and moved.
	if err != nil {
		return false, err
	}
	if plan.SecretsError != nil {
		if request.PlainSecrets, err = confirm(cmd, "Write the keys into the config as plain text instead?"); !request.PlainSecrets {
			return false, cmp.Or[error](err, plan.SecretsError)
		}
	}
	err = askOptions(cmd, plan, request, adds == 0)
	return err == nil && (adds > 0 || request.Move || request.Connect), err
}

func remarkOnPreview(cmd *cobra.Command, plan api.ImportPlan, request api.ImportRequest) {
	if len(plan.With(api.ImportAdd)) > 0 || request.Move || request.Connect {
		remark(cmd, "Nothing was changed. Add --yes to go ahead.")
	}
}

func askBlanks(cmd *cobra.Command, plan api.ImportPlan, request *api.ImportRequest) (err error) {
	request.Values = map[string]string{}
	for _, server := range plan.With(api.ImportAdd) {
		for _, blank := range server.Blanks {
			prompt := api.PrintableLine(fmt.Sprintf("%s: %s (Enter to leave it for later):", server.Name, blank.Label)) + " "
			if blank.Secret {
				request.Values[blank.ID], err = readHidden(cmd, prompt)
			} else {
				request.Values[blank.ID], err = readAnswer(cmd, prompt)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// askOptions asks about each option that no flag has decided. If nothing was agreed to yet, it asks about those too.
func askOptions(cmd *cobra.Command, plan api.ImportPlan, request *api.ImportRequest, askAll bool) (err error) {
	ask := func(flag string, answer *bool, applies bool, question string) {
		if err == nil && applies && (!cmd.Flags().Changed(flag) || askAll && *answer) {
			*answer, err = confirm(cmd, question)
		}
	}
	ask("native", &request.Native, plan.HasWrappers(), "Reach remote servers directly, in place of mcp-remote? You may have to log in again.")
	ask("connect", &request.Connect, len(plan.Editors) > 0, "Connect "+plan.EditorNames()+" to Patchbay?")
	ask("move", &request.Move, plan.CanMove() && (request.Connect || request.Move),
		"Take the imported servers out of the editors, so that they do not run twice? Disconnect puts them back.")
	return err
}

func servers(count int) string {
	if count == 1 {
		return "1 server"
	}
	return fmt.Sprintf("%d servers", count)
}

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
		return "No editor's file was found. To import another file, give its path."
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
		say(cmd, "Imported %s.", servers(len(added)))
	}
	isConnected := false
	for _, editor := range done.Editors {
		if editor.Connected {
			isConnected = true
			say(cmd, "Connected %s.", editor.Name)
		}
	}
	for _, source := range done.Sources {
		if source.Moved {
			say(cmd, "Took %s out of %s.", api.PrintableLine(strings.Join(source.Movable, ", ")), source.Name)
		}
	}
	if isConnected {
		remark(cmd, "Restart the editors to be sure that they notice. `patchbay disconnect EDITOR` undoes this.")
	} else if len(added) > 0 && len(done.Editors) > 0 {
		remark(cmd, "To have your editors use Patchbay in their place, run this again with --move --connect.")
	}
}
