package cli

import "github.com/spf13/cobra"

func (e *env) activityCommand() *cobra.Command { return &cobra.Command{Use: "activity"} }
