package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"patchbay/app/doctor"
)

func (e *env) doctorCommand() *cobra.Command {
	var share bool
	cmd := e.reporting(&cobra.Command{
		Use: "doctor", Short: "Check the installation, and say what to do about each fault", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			report := doctor.Examine(cmd.Context(), e.home)
			switch {
			case e.json:
				if err := printJSON(cmd, report); err != nil {
					return err
				}
			case share:
				say(cmd, "%s", report.Shareable())
			default:
				say(cmd, "%s", report)
			}
			if !report.OK {
				return errors.New("something needs mending")
			}
			return nil
		},
	})
	cmd.Flags().BoolVar(&share, "share", false, "print it for a bug report: with the version, and without URLs' paths or your folder's name")
	cmd.MarkFlagsMutuallyExclusive("share", "json")
	return cmd
}
