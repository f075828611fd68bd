package upstream

import (
	"slices"

	"patchbay/core/wire"
)

// roots are an editor's only for an instance of its own: a shared filesystem server would give them to every editor.
func (c *Conn) roots() wire.Value {
	if c.options.EditorsRoots == nil {
		return c.options.Roots
	}
	return wire.Array(slices.AppendSeq(slices.Collect(c.options.EditorsRoots().Elements()), c.options.Roots.Elements())...)
}
