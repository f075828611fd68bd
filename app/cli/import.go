package cli

import "github.com/spf13/cobra"

func (e *env) importCommand() *cobra.Command { return &cobra.Command{Use: "import"} }
