package trust

// CheckName returns ErrBadName unless a client can be called that.
func CheckName(name string) error {
	if !isValidName(name) {
		return ErrBadName
	}
	return nil
}

// Admitted names the clients whose tokens Identify knows. It does not read the disk.
func (f *File) Admitted() (names []string) {
	for _, known := range *f.clients.Load() {
		names = append(names, known.client.Name)
	}
	return names
}
