package platform

// ResidentBytes returns the memory that the whole tree holds now, or 0 once it
// has been stopped. Pages that its processes share count once for each.
func (p *Process) ResidentBytes() uint64 {
	p.closing.RLock()
	defer p.closing.RUnlock()
	if p.closed {
		return 0
	}
	return p.tree.ResidentBytes()
}

func (p *Process) closeTree() {
	p.closing.Lock()
	defer p.closing.Unlock()
	p.closed = true
	p.tree.Close()
}
