package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

func usageError(cmd *cobra.Command, fault string) error {
	return fmt.Errorf("%s\nUsage: %s\nSee `%s --help`", fault, cmd.UseLine(), cmd.CommandPath())
}

// takes accepts from least to most arguments; a negative most means any number.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usageError(cmd, "too few arguments")
		case most < 0 || len(args) <= most:
			return nil
		case most == 0 && cmd.HasAvailableSubCommands():
			return noSuchSubcommand(cmd)
		}
		return usageError(cmd, "too many arguments")
	}
}

// noSuchSubcommand does not quote the word, which after `secret` may be a value.
func noSuchSubcommand(cmd *cobra.Command) error {
	var known []string
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			known = append(known, sub.Name())
		}
	}
	return fmt.Errorf("there is no such command; `%s` has %s\nSee `%[1]s --help`", cmd.CommandPath(), strings.Join(known, ", "))
}

// parentCommand fails on a misspelt subcommand, where cobra would print help and succeed.
func parentCommand(name, short string) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: short, Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
}

// guesses are words that people try, by the command that does what they want.
var guesses = map[string][]string{
	"status": {"list", "ls", "ps", "servers", "config"},
	"remove": {"rm", "delete", "uninstall"},
	"token":  {"clients", "tokens"},
	"serve":  {"run", "up"},
	"quit":   {"exit", "down", "kill"},
	"import": {"init", "setup"},
}
