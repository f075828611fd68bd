package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/core/api/form"
	"patchbay/core/wire"
)

// findTool returns a tool's definition as editors get it, or nil. "" is all servers.
func (e *env) findTool(cmd *cobra.Command, server, tool string) (wire.Value, error) {
	listed, err := e.client.Tools(cmd.Context(), server)
	if err != nil {
		return nil, err
	}
	for definition := range wire.Value(listed).Get("tools").Elements() {
		if definition.Get("name").Is(tool) {
			return definition, nil
		}
	}
	return nil, nil
}

func (e *env) printTool(cmd *cobra.Command, server, tool string) error {
	if err := e.checkServer(cmd.Context(), server); err != nil {
		return err
	}
	definition, err := e.findTool(cmd, server, tool)
	switch {
	case err != nil:
		return err
	case definition == nil:
		return fmt.Errorf("%q offers no tool %q\n`patchbay tools NAME --all` lists its tools, on or off", server, tool)
	case e.json:
		return printJSON(cmd, json.RawMessage(definition))
	}
	if description := strings.TrimSpace(definition.Get("description").Text()); description != "" {
		say(cmd, "%s\n", description)
	}
	printArguments(cmd, form.New(definition.Get("inputSchema")))
	return nil
}

func printArguments(cmd *cobra.Command, arguments form.Form) {
	switch {
	case arguments.Free:
		say(cmd, "It takes a JSON object, whose schema --json shows.")
		return
	case len(arguments.Fields) == 0:
		say(cmd, "It takes no arguments.")
		return
	}
	rows := [][]string{{"ARGUMENT", "TAKES", "DEFAULT", "DESCRIPTION"}}
	for _, field := range arguments.Fields {
		fallback := field.Default
		if field.Required {
			fallback = "(required)"
		}
		rows = append(rows, []string{field.Name, summarize(valuesOf(field)), summarize(fallback), summarize(field.Description)})
	}
	printTable(cmd, rows)
}

var kindWords = map[form.Kind]string{
	form.JSON: "JSON", form.Text: "text", form.Number: "a number", form.Integer: "an integer", form.Boolean: "true or false",
	form.OneOf: "one of", form.ManyOf: "a list of",
}

func valuesOf(field form.Field) string {
	var choices []string
	if field.Kind == form.OneOf || field.Kind == form.ManyOf {
		for _, choice := range field.Choices {
			choices = append(choices, choice.JSON)
		}
	}
	return strings.TrimSpace(kindWords[field.Kind] + " " + strings.Join(choices, ", "))
}
