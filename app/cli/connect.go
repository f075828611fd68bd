package cli

import "github.com/spf13/cobra"

func (e *env) editorsCommand() *cobra.Command { return &cobra.Command{Use: "editors"} }

func (e *env) connectCommand() *cobra.Command { return &cobra.Command{Use: "connect"} }

func (e *env) disconnectCommand() *cobra.Command { return &cobra.Command{Use: "disconnect"} }
