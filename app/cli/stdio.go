package cli

import "github.com/spf13/cobra"

func (e *env) stdioCommand() *cobra.Command { return &cobra.Command{Use: "stdio"} }
