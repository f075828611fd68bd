package cli

import (
	"time"

	"github.com/spf13/cobra"

	"patchbay/core/api"
)

func (e *env) approvalsCommand() *cobra.Command {
	return e.reporting(&cobra.Command{
		Use: "approvals [ID]", Short: "List the calls that wait for your approval", Args: takes(0, 1),
		Long:              "List the calls that an \"ask\" rule holds. With an id, show that one with all its arguments.",
		ValidArgsFunction: e.completeApproval,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return e.showApproval(cmd, args[0])
			}
			status, err := e.client.Status(cmd.Context())
			switch {
			case err != nil:
				return err
			case e.json:
				return printJSON(cmd, api.Approvals{Approvals: status.Approvals})
			case len(status.Approvals) == 0:
				remark(cmd, "No call waits for approval.")
			default:
				printApprovals(cmd, status.Approvals)
			}
			return nil
		},
	})
}

func printApprovals(cmd *cobra.Command, approvals []api.Approval) {
	const longest = 60
	rows := [][]string{{"ID", "CLIENT", "SERVER", "TOOL", "LEFT", "ARGUMENTS"}}
	for _, a := range approvals {
		arguments := []rune(api.Visible(a.Arguments))
		rows = append(rows, []string{
			a.ID, a.Client, a.Server, api.Visible(a.Tool), timeLeft(a),
			api.MarkCut(string(arguments[:min(len(arguments), longest)]), len(arguments) > longest),
		})
	}
	printTable(cmd, rows)
	remark(cmd, "`patchbay approvals ID` shows one whole. Decide with `patchbay approve ID` or `patchbay deny ID`.")
}

func timeLeft(a api.Approval) string {
	return max(0, time.Until(a.Deadline)).Round(time.Second).String()
}

func (e *env) showApproval(cmd *cobra.Command, id string) error {
	a, err := e.client.Approval(cmd.Context(), id)
	switch {
	case err != nil:
		return err
	case e.json:
		return printJSON(cmd, a)
	}
	printTable(cmd, [][]string{{"Client", a.Client}, {"Server", a.Server}, {"Tool", api.Visible(a.Tool)}, {"Rule", a.Rule}, {"Time left", timeLeft(a)}})
	say(cmd, "\n%s", api.ReadableJSON(a.Arguments))
	return nil
}

func (e *env) approveCommand() *cobra.Command {
	var hour, always bool
	cmd := &cobra.Command{
		Use: "approve ID", Short: "Let a held call through", Args: takes(1, 1), ValidArgsFunction: e.completeApproval,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case hour && always:
				return usageError(cmd, "give --hour or --always, not both")
			case hour:
				return e.decide(cmd, args[0], api.AllowHour, "Allowed for an hour.")
			case always:
				return e.decide(cmd, args[0], api.AllowAlways, `Allowed, and added to the server's "allow".`)
			default:
				return e.decide(cmd, args[0], api.AllowOnce, "Allowed once.")
			}
		},
	}
	cmd.Flags().BoolVar(&hour, "hour", false, "also allow this client's calls of this tool for an hour")
	cmd.Flags().BoolVar(&always, "always", false, "never ask about this tool again, for any client")
	return cmd
}

func (e *env) denyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "deny ID", Short: "Refuse a held call", Args: takes(1, 1), ValidArgsFunction: e.completeApproval,
		RunE: func(cmd *cobra.Command, args []string) error { return e.decide(cmd, args[0], api.DenyCall, "Denied.") },
	}
}

func (e *env) decide(cmd *cobra.Command, id string, decision api.Decision, done string) error {
	err := e.client.Decide(cmd.Context(), id, decision)
	if err == nil {
		say(cmd, "%s", done)
	}
	return err
}

func (e *env) completeApproval(cmd *cobra.Command, args []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	if len(args) > 0 || e.find() != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	status, _ := e.client.Status(cmd.Context()) // With no gateway there is nothing to offer.
	for _, a := range status.Approvals {
		ids = append(ids, cobra.CompletionWithDesc(a.ID, api.PrintableLine(a.Server+" "+a.Tool)))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
