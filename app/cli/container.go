package cli

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"patchbay/core/config"
)

// containerFlags are those of add that describe a container.
type containerFlags struct {
	set      *pflag.FlagSet
	image    string
	build    config.Build
	settings config.ContainerEntry
	readOnly bool
	cpus     float64
	pids     int
}

func addContainerFlags(cmd *cobra.Command) *containerFlags {
	set := pflag.NewFlagSet("container", pflag.ContinueOnError)
	f := &containerFlags{set: set}
	set.StringVar(&f.image, "image", "", "run this `image` in a locked-down container")
	set.StringVar(&f.build.Context, "build", "", "build the container's image from this `folder`")
	set.StringVar(&f.build.Dockerfile, "dockerfile", "", "build it by this `file` (default: the folder's Dockerfile)")
	set.StringVar(&f.settings.Runtime, "runtime", "", "the container's `engine`: docker, podman or the path of its client (default: whichever answers)")
	set.StringArrayVarP(&f.settings.Volumes, "volume", "v", nil, "mount `SOURCE:PATH[:ro]` in the container (repeatable)")
	set.StringVar(&f.settings.Network, "network", "", "give the container a `network`, such as bridge (default: none)")
	set.BoolVar(&f.readOnly, "read-only", true, "with =false, let the container write outside /tmp")
	set.StringVar(&f.settings.Memory, "memory", "", "the container's memory, as a `size` (default 512m)")
	set.Float64Var(&f.cpus, "cpus", 1, "the `number` of CPUs that the container may use")
	set.IntVar(&f.pids, "pids", 0, "the `number` of processes and threads in the container (default 256)")
	set.StringVar(&f.settings.User, "user", "", "run the container as this `user` (default: the image's)")
	set.StringVar(&f.settings.Entrypoint, "entrypoint", "", "run this `program` in the container (default: the image's)")
	cmd.Flags().AddFlagSet(set)
	return f
}

func (f *containerFlags) hasSource() bool { return f.image != "" || f.build != config.Build{} }

// takes wants a command or a URL after the name, unless the server runs in a container.
func (f *containerFlags) takes(cmd *cobra.Command, args []string) error {
	if f.hasSource() {
		return takes(1, -1)(cmd, args)
	}
	var stray error
	f.set.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			stray = usageError(cmd, "--"+flag.Name+" is for a container, so it needs --image or --build; put -- before the server's command")
		}
	})
	if stray != nil {
		return stray
	}
	return takes(2, -1)(cmd, args)
}

// fill makes the paths that were typed here mean the same when the gateway runs the server.
func (f *containerFlags) fill(entry *config.Entry, args []string) (err error) {
	anchor := func(path string) string {
		if path != "" && err == nil && !strings.HasPrefix(path, "~") && !strings.HasPrefix(path, "${") {
			path, err = filepath.Abs(path)
		}
		return path
	}
	entry.Image, entry.Args, entry.Container, entry.Cwd = f.image, args, f.settings, anchor(entry.Cwd)
	entry.Build = config.Build{Context: anchor(f.build.Context), Dockerfile: anchor(f.build.Dockerfile)}
	if strings.ContainsAny(f.settings.Runtime, `/\`) {
		entry.Container.Runtime = anchor(f.settings.Runtime)
	}
	for i, volume := range entry.Container.Volumes {
		if mount, ok := config.ParseVolume(volume); ok && !mount.Named {
			mount.Source = anchor(mount.Source)
			entry.Container.Volumes[i] = mount.String()
		}
	}
	if f.set.Changed("read-only") {
		entry.Container.ReadOnly = &f.readOnly
	}
	if f.set.Changed("cpus") {
		entry.Container.CPUs = &f.cpus
	}
	if f.set.Changed("pids") {
		entry.Container.PIDs = &f.pids
	}
	return err
}
