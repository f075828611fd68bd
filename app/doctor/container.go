package doctor

import (
	"cmp"

	"patchbay/core/config"
)

// describeProgram says of a container's engine, which has answered, what it would run.
func describeProgram(program string, launch config.Launch) string {
	if c := launch.Container; c != nil {
		return cmp.Or(c.Image, "built from "+c.Build.Context) + ", in a container under " + program
	}
	return program
}

func mountedFolders(launch config.Launch) (folders []string) {
	for _, mount := range launch.Container.Mounts {
		if !mount.Named {
			folders = append(folders, mount.Source)
		}
	}
	return folders
}
