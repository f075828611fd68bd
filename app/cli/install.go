package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/core/api"
)

// installation is one run of the install command.
type installation struct {
	cmd    *cobra.Command
	wanted api.OfferRequest
	// set and secrets are the flags of those names.
	set, secrets []string
	yes, dryRun  bool

	source  installer
	offer   api.Offer
	choices api.OfferChoices
}

func (e *env) installCommand() *cobra.Command {
	in := &installation{choices: api.OfferChoices{Values: map[string][]string{}}}
	cmd := e.reporting(&cobra.Command{
		Use: "install (SERVER[@VERSION] | FILE.mcpb)", Short: "Add a server from the registry, or a bundle", Args: takes(1, 1),
		Long: "Add a server from the MCP registry, or from an .mcpb bundle. On a terminal it asks\n" +
			"for the server's settings. It shows the exact command before it adds anything.",
		Example: "  patchbay install com.example/weather\n" +
			"  patchbay install com.example/weather@1.2.0 --from npm --set units=metric --secret API_KEY --yes < key.txt\n" +
			"  patchbay install ~/Downloads/notes.mcpb --dry-run",
		RunE: func(cmd *cobra.Command, args []string) error {
			in.cmd = cmd
			return e.install(in, args[0])
		},
	})
	flags := cmd.Flags()
	flags.StringVar(&in.choices.Name, "name", "", "`name` to give it in the config")
	flags.StringVar(&in.wanted.Source, "from", "", "which `source` to use, as search lists them (default: the first)")
	flags.StringVar(&in.wanted.SHA256, "sha256", "", "`checksum` that the file must have")
	flags.StringArrayVar(&in.set, "set", nil, "give a setting as `KEY=VALUE` (repeatable)")
	flags.StringArrayVar(&in.secrets, "secret", nil, "read the secret setting `KEY` from standard input; with several, one a line")
	flags.BoolVarP(&in.yes, "yes", "y", false, "ask nothing, and add it")
	flags.BoolVar(&in.dryRun, "dry-run", false, "show its settings and its command, and add nothing")
	return cmd
}

func (e *env) install(in *installation, what string) (err error) {
	ctx := in.cmd.Context()
	if err := in.aim(what); err != nil {
		return err
	}
	if in.source, err = e.installer(ctx); err != nil {
		return err
	}
	if in.offer, err = in.source.OpenOffer(ctx, in.wanted); err != nil {
		return err
	}
	// A gateway that misses this closes the offer by itself in time.
	defer func() { _ = in.source.CloseOffer(context.WithoutCancel(ctx), in.offer.ID) }()
	in.introduce()
	preview, err := in.settle()
	switch {
	case err != nil:
		return err
	case in.dryRun:
		return in.describe(preview, e.json)
	}
	if err := in.agree(preview); err != nil {
		return err
	}
	var added api.OfferAdded
	err = e.edit(in.cmd, func() (err error) {
		added, err = in.source.AcceptOffer(ctx, in.offer.ID, in.choices)
		return withStoreHint(err)
	})
	if err != nil {
		return err
	} else if e.json {
		return printJSON(in.cmd, added)
	}
	say(in.cmd, "Added %s.", added.Name)
	for _, name := range slices.Compact(added.Secrets) {
		say(in.cmd, "Stored the secret %s.", name)
	}
	e.remarkOnEntry(in.cmd, added.Name)
	return nil
}

// aim tells a file from a name in the registry, which has a slash too.
func (in *installation) aim(what string) (err error) {
	info, statErr := os.Stat(what)
	ending := strings.ToLower(filepath.Ext(what))
	switch isFile := ending == ".mcpb" || ending == ".dxt" || statErr == nil && info.Mode().IsRegular(); {
	case strings.Contains(what, "://"):
		return usageError(in.cmd, "download a bundle first, or add a server's URL with `patchbay add NAME URL`")
	case isFile && in.wanted.Source != "":
		return usageError(in.cmd, "--from is for a server of the registry")
	case isFile:
		in.wanted.File, err = filepath.Abs(what)
		return err
	case strings.HasPrefix(what, "@"):
		return usageError(in.cmd, "that is a package's name; find its server with `patchbay search`, or add it with `patchbay add NAME -- npx -y PACKAGE`")
	case in.wanted.SHA256 != "":
		return usageError(in.cmd, "--sha256 is for a file; the registry gives its own")
	}
	in.wanted.Server, in.wanted.Version, _ = strings.Cut(what, "@")
	return nil
}

// introduce keeps each of the publisher's texts to a line, so that none passes for the command.
func (in *installation) introduce() {
	offer := in.offer
	remark(in.cmd, "%.200s %.40s", api.PrintableLine(offer.Title), api.PrintableLine(offer.Version))
	for _, text := range append([]string{offer.Description}, offer.Notes...) {
		if text != "" {
			remark(in.cmd, "  %.500s", api.PrintableLine(text))
		}
	}
	for _, warning := range offer.Warnings {
		remark(in.cmd, "Warning: %.1000s", api.PrintableLine(warning))
	}
}

func (in *installation) describe(preview api.OfferPreview, asJSON bool) error {
	if asJSON {
		return printJSON(in.cmd, struct {
			Offer   api.Offer        `json:"offer"`
			Preview api.OfferPreview `json:"preview"`
		}{in.offer, preview})
	}
	if len(in.offer.Settings) > 0 {
		rows := [][]string{{"SETTING", "TAKES", "DESCRIPTION"}}
		for _, s := range in.offer.Settings {
			rows = append(rows, []string{s.Key, traits(s), fmt.Sprintf("%.200s", s.Description)})
		}
		printTable(in.cmd, rows)
		say(in.cmd, "")
	}
	say(in.cmd, "%s", preview.Command)
	if !preview.IsReady() {
		remark(in.cmd, "%s", in.refusal(preview))
	}
	return nil
}

// agree shows the command, also with --yes, so that a script's log has it.
func (in *installation) agree(preview api.OfferPreview) error {
	if !preview.IsReady() {
		return in.refusal(preview)
	}
	name := cmp.Or(in.choices.Name, in.offer.Name)
	remark(in.cmd, "\n%s will be:\n  %s\n", name, strings.ReplaceAll(preview.Command, "\n", "\n  "))
	in.choices.Shown = preview.Command
	if in.yes {
		return nil
	} else if !isInteractive(in.cmd) {
		return errors.New("nothing was added; pass --yes to add this")
	}
	agreed, err := confirm(in.cmd, "Add it?")
	if err == nil && !agreed {
		return errors.New("nothing was added")
	}
	return err
}

func (in *installation) refusal(preview api.OfferPreview) error {
	lines := []string{"it cannot be added yet"}
	for _, key := range slices.Sorted(maps.Keys(preview.Faults)) {
		flag := "--set " + key + "=VALUE"
		if s, _ := in.setting(key); s.Secret {
			flag = "--secret " + key
		}
		lines = append(lines, flag+": "+api.PrintableLine(preview.Faults[key]))
	}
	if preview.NameFault != "" {
		lines = append(lines, "--name: "+preview.NameFault)
	}
	if preview.Fault != "" {
		lines = append(lines, api.PrintableLine(preview.Fault))
	}
	return errors.New(strings.Join(lines, "\n  "))
}
