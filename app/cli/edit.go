package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"patchbay/core/api"
	"patchbay/core/api/client"
	"patchbay/core/bundle"
	"patchbay/core/config"
	"patchbay/core/trust"
)

// edit changes a file of the home and then has the gateway, if one runs, take it
// in. In that order the change also reaches a gateway that is just starting.
func (e *env) edit(cmd *cobra.Command, change func() error) error {
	if err := e.home.Create(); err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	if _, err := e.client.Reload(cmd.Context()); err != nil && !errors.Is(err, client.ErrNotRunning) {
		return fmt.Errorf("the change is saved, but the gateway has not taken it in: %w", err)
	}
	return nil
}

func (e *env) configFile() *config.File { return config.Open(e.home.Config()) }

func (e *env) addCommand() *cobra.Command {
	var entry config.Entry
	var variables, headers []string
	var isolation string
	var container *containerFlags
	cmd := &cobra.Command{
		Use: "add NAME (-- COMMAND [ARG...] | URL | --image IMAGE [-- ARG...])", Short: "Add a server to the config",
		Example: "  patchbay add files -- npx -y @modelcontextprotocol/server-filesystem ~/src\n" +
			"  patchbay add github --env 'GITHUB_TOKEN=${GITHUB_TOKEN}' -- github-mcp-server stdio\n" +
			"  patchbay add issues https://mcp.example.com/mcp --header 'X-Api-Key: ${secret:issues}'\n" +
			"  patchbay add notes --image mcp/filesystem --volume ~/notes:/notes -- /notes",
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			var known bool
			if entry.Isolation, known = config.ParseIsolation(isolation); !known {
				return usageError(cmd, "--isolation takes "+config.IsolationChoices)
			}
			if err := fillEntry(cmd, &entry, args, variables, container); err != nil {
				return err
			}
			if err := fillHeaders(cmd, &entry, headers); err != nil {
				return err
			}
			if err := e.edit(cmd, func() error { return e.configFile().Add(entry) }); err != nil {
				return err
			}
			say(cmd, "Added %s.", entry.Name)
			e.remarkOnEntry(cmd, entry.Name)
			return nil
		},
	}
	cmd.Flags().StringArrayVarP(&variables, "env", "e", nil, "set `NAME=VALUE` in its environment (repeatable)")
	cmd.Flags().StringArrayVarP(&headers, "header", "H", nil, "send `'NAME: VALUE'` to its URL (repeatable)")
	cmd.Flags().StringVar(&entry.Cwd, "cwd", "", "`folder` to run it in (default: your home)")
	cmd.Flags().StringVar(&entry.Description, "description", "", "`text` that tells models what it is for")
	cmd.Flags().StringVar(&isolation, "isolation", "shared", "`who` gets a process of their own: each client, session or project")
	cmd.Flags().BoolVar(&entry.Disabled, "disabled", false, "add it switched off")
	container = addContainerFlags(cmd)
	cmd.Args = container.takes
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return usageError(cmd, err.Error()+"; put -- before the server's command")
	})
	return cmd
}

func fillEntry(cmd *cobra.Command, entry *config.Entry, args, variables []string, container *containerFlags) (err error) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 && dash != 1 {
		return usageError(cmd, "give one name before --, in quotes if it has spaces")
	}
	for _, variable := range variables {
		name, value, ok := strings.Cut(variable, "=")
		if !ok || name == "" {
			return usageError(cmd, "--env takes NAME=VALUE")
		}
		if entry.Env == nil {
			entry.Env = map[string]string{}
		}
		entry.Env[name] = value
	}
	entry.Name = args[0]
	if container.hasSource() {
		return container.fill(entry, args[1:])
	}
	if len(args) == 2 && cmd.ArgsLenAtDash() < 0 && strings.Contains(args[1], "://") {
		entry.URL = args[1]
		return nil
	}
	entry.Command, entry.Args = args[1], args[2:]
	entry.Cwd, err = workingFolder(cmd, entry)
	return err
}

func fillHeaders(cmd *cobra.Command, entry *config.Entry, headers []string) error {
	entry.Headers = map[string]string{}
	for _, header := range headers {
		// Neither can be part of a name.
		end := strings.IndexAny(header, ":=")
		if end <= 0 {
			return usageError(cmd, "--header takes 'NAME: VALUE'")
		}
		name, value := strings.TrimSpace(header[:end]), strings.TrimSpace(header[end+1:])
		if _, repeated := entry.Headers[name]; repeated {
			return usageError(cmd, "--header names one header twice; join its values with a comma")
		}
		entry.Headers[name] = value
	}
	return nil
}

// workingFolder makes the paths that were typed here mean the same when the gateway runs the server.
func workingFolder(cmd *cobra.Command, entry *config.Entry) (string, error) {
	switch {
	case strings.HasPrefix(entry.Cwd, "~") || strings.HasPrefix(entry.Cwd, "${"):
		return entry.Cwd, nil
	case entry.Isolation == config.PerProject: // Its relative paths start from each project.
		return entry.Cwd, nil
	case entry.Cwd != "":
		return filepath.Abs(entry.Cwd)
	case filepath.Base(entry.Command) != entry.Command && isLocalPath(entry.Command), slices.ContainsFunc(entry.Args, isLocalPath):
		remark(cmd, "Its command names a path in this folder, so this folder is its cwd.")
		return os.Getwd()
	}
	return "", nil
}

// isLocalPath leaves out a bare word such as "build", which may just happen to be a folder's name.
func isLocalPath(arg string) bool {
	_, err := os.Stat(arg)
	return err == nil && !filepath.IsAbs(arg) && strings.ContainsAny(arg, `./\`)
}

func (e *env) remarkOnEntry(cmd *cobra.Command, name string) {
	cfg, err := e.configFile().Load()
	if err != nil {
		return
	}
	for _, s := range cfg.Servers {
		if s.Name == name && s.Problem != nil {
			remark(cmd, "It cannot start: %s", s.Problem.Advice())
		} else if s.Name == name {
			for _, warning := range s.Warnings {
				remark(cmd, "Warning: %s", warning.Advice())
			}
		}
	}
}

func (e *env) removeCommand() *cobra.Command {
	var deleteSecrets bool
	cmd := &cobra.Command{
		Use: "remove NAME", Short: "Stop a server and take it out of the config", Args: takes(1, 1),
		ValidArgsFunction: e.completeServer,
		RunE: func(cmd *cobra.Command, args []string) error {
			remove := e.remove
			if deleteSecrets {
				remove = e.removeWithSecrets
			}
			return bundle.NewStore(e.home, e.configFile()).Removing(func() error { return remove(cmd, args[0]) })
		},
	}
	cmd.Flags().BoolVar(&deleteSecrets, "delete-secrets", false, "also delete its login, and the secrets that no other server uses")
	return cmd
}

func (e *env) remove(cmd *cobra.Command, name string) error {
	if err := e.edit(cmd, func() error { return e.configFile().Remove(name) }); err != nil {
		return err
	}
	say(cmd, "Removed %s.", name)
	return nil
}

func (e *env) removeWithSecrets(cmd *cobra.Command, name string) error {
	keeper, err := e.keeper(cmd.Context())
	if err != nil {
		return err
	}
	removal, err := keeper.RemoveWithSecrets(cmd.Context(), name)
	if err != nil {
		return err
	}
	say(cmd, "Removed %s.", name)
	for _, secret := range removal.Deleted {
		say(cmd, "Deleted the secret %s.", secret)
	}
	if removal.LoggedOut {
		say(cmd, "Deleted its login.")
	}
	for _, secret := range removal.Kept {
		remark(cmd, "Kept the secret %s, which another server uses.", secret)
	}
	for _, warning := range removal.Warnings {
		remark(cmd, "Warning: %s", warning)
	}
	return nil
}

func (e *env) switchCommand(action api.Action) *cobra.Command {
	short, outcome := "Switch a server on", "on"
	if action == api.Disable {
		short, outcome = "Switch a server off: stop it and hide its tools", "off"
	}
	return &cobra.Command{
		Use: string(action) + " NAME", Short: short, Args: takes(1, 1), ValidArgsFunction: e.completeServer,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := e.edit(cmd, func() error { return e.configFile().SetDisabled(args[0], action == api.Disable) }); err != nil {
				return err
			}
			say(cmd, "%s is %s.", args[0], outcome)
			return nil
		},
	}
}

func (e *env) tokenCommand() *cobra.Command {
	var revoke bool
	cmd := e.reporting(&cobra.Command{
		Use: "token CLIENT", Short: "Print an editor's token, making one if it has none", Args: takes(1, 1),
		Long: "Print the token with which a client, usually one editor, opens /mcp. The client is\n" +
			"made if it is new. It sends the token as the header \"Authorization: Bearer TOKEN\".",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			clients, token := trust.Open(e.home.Trust()), api.Token{Client: args[0]}
			err := e.edit(cmd, func() (err error) {
				if revoke {
					return clients.Revoke(token.Client)
				}
				token.Token, err = clients.Token(token.Client)
				return err
			})
			switch {
			case err != nil:
			case e.json:
				err = printJSON(cmd, token)
			case revoke:
				say(cmd, "Revoked the token of %s.", token.Client)
			default:
				say(cmd, "%s", token.Token)
			}
			return err
		},
	})
	cmd.Flags().BoolVar(&revoke, "revoke", false, "end the client's token and its sessions")
	return cmd
}
