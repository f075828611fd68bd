package cli

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"patchbay/core/api"
	"patchbay/core/api/client"
	"patchbay/core/config"
)

// switchTools leaves the edit to a gateway that runs, since that knows which tools a pattern covers.
func (e *env) switchTools(cmd *cobra.Command, server string, on bool, tools []string) error {
	if len(tools) == 0 {
		return nil
	}
	switched, err := e.client.SwitchTools(cmd.Context(), server, on, tools...)
	if errors.Is(err, client.ErrNotRunning) {
		err = e.edit(cmd, func() error {
			_, err := e.configFile().SwitchTools(server, config.ToolSwitch{Tools: tools, On: on})
			return err
		})
		if err == nil {
			remark(cmd, "The names could not be checked against the server's tools.")
		}
	}
	if err != nil {
		return err
	}
	for _, tool := range tools {
		if !e.json {
			say(cmd, "Switched %s %s.", onOrOff(on), tool)
		}
	}
	if note := switched.Note(); note != "" {
		remark(cmd, "%s", note)
	}
	return nil
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

func (e *env) printCatalog(cmd *cobra.Command, server string) error {
	catalog, err := e.client.Catalog(cmd.Context(), server)
	switch {
	case err != nil:
		return err
	case e.json:
		return printJSON(cmd, catalog)
	case len(catalog.Tools) == 0:
		remark(cmd, noTools)
		return nil
	}
	rows := [][]string{{"TOOL", "STATE", "TOKENS", "DESCRIPTION"}}
	for _, tool := range catalog.Tools {
		rows = append(rows, []string{tool.Name, onOrOff(tool.Enabled), strconv.Itoa(tool.Tokens), summarize(tool.Description)})
	}
	printTable(cmd, rows)
	remark(cmd, "The tools that are on take about %d tokens, at 4 bytes a token.", catalog.Tokens())
	for _, tool := range catalog.Tools {
		if tool.Warning != "" {
			remark(cmd, "%s: %s", api.PrintableLine(tool.Name), tool.Warning)
		}
	}
	return nil
}
