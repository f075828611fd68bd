package cli

import "github.com/spf13/cobra"

func (e *env) autostartCommand() *cobra.Command { return &cobra.Command{Use: "autostart"} }
